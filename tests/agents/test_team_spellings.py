import json

import pytest

from miadi_tui.backends.agents import teams


@pytest.fixture
def load(sandbox, monkeypatch):
    def written(content):
        (path := sandbox.home / "teams.json").write_text(json.dumps(content))
        monkeypatch.setenv("MIADI_TEAMS_FILE", str(path))
        return teams.load()

    return written


@pytest.mark.parametrize("key", ["Folders", "folder", "FOLDERS "])
def test_a_key_counts_in_any_case_and_number(load, key):
    found = load({"Teams": [{"ID": "river", key: [" /srv/river "], "namePattern": "^riv", "members": ["x"]}]})
    assert found.resolve(cwd="/srv/river/cut") == {"id": "river", "source": "folder"}
    assert found.resolve(names=["rivet"]) == {"id": "river", "source": "name"}
    assert not found.problems


def test_a_misspelt_key_is_named(load):
    (problem,) = load({"teams": [{"id": "river", "fodlers": ["/srv/river"]}]}).problems
    assert "'fodlers' of team river is ignored. Did you mean \"folders\"?" in str(problem)
