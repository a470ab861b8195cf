import json
import os

import pytest

from miadi_tui.backends.agents import teams
from miadi_tui.backends.chronicle import agent_episode
from miadi_tui.backends.platform import files

LISTED = [
    {"id": "T1", "sessions": ["lab"], "folders": ["/srv"], "name_patterns": ["(", "^ep[[:digit:]]+"]},
    {"id": "T2", "sessions": ["lab", "loom"], "folders": ["/srv/app/"], "name_patterns": ["weave"]},
]
RIVER, SEEDS = "2026-09-20-episode-349-river", "2026-09-21-episode-350"


def load(sandbox, content):
    os.environ["MIADI_ORCHESTRATION_KIT_ROOT"] = str(sandbox.home / "kit")
    files.write(sandbox.home / "kit/teams/teams.json", content)
    return teams.load()


@pytest.mark.parametrize(
    ("declared", "names", "cwd", "expected"),
    [
        ("T9", ["lab"], "/srv", "T9 declared"),
        ("", ["lab", "loom"], "/srv/app", "T1 session"),
        ("", ["other", "loom"], "/srv", "T2 session"),
        ("", ["ep1"], "/srv/app/deep", "T2 folder"),
        ("", [], "/srv/application", "T1 folder"),
        ("", ["", "ep349"], "/home", "T1 name"),
        ("", ["reweaver"], "", "T2 name"),
        ("", ["WEAVE"], "/srvx", "unassigned no rule matched"),
    ],
)
def test_the_rules_apply_in_order_despite_a_bad_pattern(sandbox, declared, names, cwd, expected):
    found = load(sandbox, json.dumps({"version": 1, "teams": LISTED})).resolve(declared, names, cwd)
    assert f"{found['id']} {found['source']}" == expected


def test_an_accent_matches_however_it_was_saved(sandbox):
    loaded = load(sandbox, json.dumps({"teams": [{"id": "T1", "folders": ["/srv/e\u0301te\u0301"]}]}))
    assert loaded.resolve(cwd="/srv/été") == {"id": "T1", "source": "folder"}


def test_a_bad_pattern_is_reported_with_its_line_even_in_a_windows_file(sandbox):
    source = json.dumps({"teams": LISTED}, indent=1)
    (problem,) = load(sandbox, "\ufeff" + source.replace("\n", "\r\n")).problems
    assert "line 12: the pattern '(' of team T1" in problem.cause


@pytest.mark.parametrize("content", ["{", "[]", '{"teams": 1}', b"\xff"])
def test_an_unreadable_file_assigns_nobody_and_is_reported(sandbox, content):
    loaded = load(sandbox, content)
    assert loaded.resolve() == {"id": "unassigned", "source": "unreadable teams file"}
    assert "teams.json" in loaded.problems[0].cause


def test_an_empty_file_gives_null_and_a_named_file_has_no_fallback(sandbox):
    assert load(sandbox, "").resolve() is None
    os.environ["MIADI_TEAMS_FILE"] = str(sandbox.home / "absent.json")
    assert teams.load().resolve() == {"id": "unassigned", "source": "no teams file"}


@pytest.mark.parametrize(
    ("cwd", "arguments", "declared", "expected"),
    [
        (f"/c/{SEEDS}", f"--add-dir /x /c/{RIVER}/deep", "d", (RIVER, "add-dir")),
        ("/c", f"--add-dir=./{RIVER}", "", (RIVER, "add-dir")),
        (f"/c/{SEEDS}", f"--add-dir ../{RIVER}", "", (RIVER, "add-dir")),
        (f"/c/{SEEDS}/deep", f"--add-dir /x --model /c/{RIVER}", "d", (SEEDS, "cwd")),
        (f"/c/notes/{SEEDS}", "", f"/anywhere/{RIVER}/", (RIVER, "declared")),
        (f"/cx/{SEEDS}", "", "", None),
    ],
)
def test_an_episode_comes_from_add_dir_then_cwd_then_the_declaration(cwd, arguments, declared, expected):
    found = agent_episode.resolve("/c/", cwd, ["claude", *arguments.split()], declared)
    assert (found and tuple(found.values())) == expected


def test_a_chronicle_behind_a_link_is_recognised(sandbox):
    (sandbox.home / "link").symlink_to(sandbox.home / "real")
    assert (
        agent_episode.resolve(str(sandbox.home / "link"), str(sandbox.home / "real" / RIVER))["id"] == RIVER
    )
