import os

import pytest

from miadi_tui.backends.chronicle import agent_episode, episodes
from miadi_tui.backends.diary import entry_text

TITLES = [
    ("title: 'Ana''s walk'", "Ana's walk"),
    (r'title: "The \"r\xe9ver\""  # for now', 'The "réver"'),
    (r'title: "Rain \ud83c\udf27"', "Rain 🌧"),
    ("title: A long\n  walk", "A long walk"),
    ("title: 'A long\n  walk'", "A long walk"),
    ("title: >-\n  A long\n  walk", "A long walk"),
    ("title:\n  A walk\n# a note", "A walk"),
    ("Title: A walk", "A walk"),
    ("title: 010", "010"),
    ("title: Part two: the river", "Part two: the river"),
    ("title: 'Tis Ana's walk", "'Tis Ana's walk"),
    ("goal: [unclosed\ntitle: A walk\nreferences:\n  title: Another", "A walk"),
]


def make(folder, manifest=""):
    folder.mkdir(parents=True)
    (folder / "episode.yaml").write_bytes(manifest.encode())
    return folder


@pytest.mark.parametrize(("written", "title"), TITLES)
def test_a_title_is_read_as_yaml_in_a_manifest_and_in_an_entry(sandbox, written, title):
    manifest = f"\ufeffEpisode: '12' # the twelfth\n{written}\nstatus: active\n".replace("\n", "\r\n")
    episode = episodes.load(str(make(sandbox.home / "garden", manifest)))
    assert (episode.number, episode.title) == (12, title)
    assert entry_text.split(f"---\n{written}\ncwd: /a #1: b\n---\n").fields.items() >= {
        ("title", title),
        ("cwd", "/a #1: b"),
    }


@pytest.mark.parametrize("name", ["episode-12-garden", "2026-09-21-Episode_12_Été", "garden"])
@pytest.mark.parametrize("configured", [True, False])
def test_an_agent_is_in_any_episode_that_the_chronicle_lists(sandbox, name, configured):
    folder = make(sandbox.home / "chronicle" / name)
    root = str(folder.parent) if configured else ""
    assert episodes.names(str(folder.parent)) == [name]
    assert agent_episode.resolve(root, f"{folder}/notes") == {"id": name, "source": "cwd"}
    assert agent_episode.resolve(root, "/", ["claude", "--add-dir", str(folder)])["id"] == name
    assert agent_episode.resolve(root, str(folder.parent)) is None


def test_an_episode_elsewhere_counts_only_once_the_chronicle_links_to_it(sandbox):
    folder, root = make(sandbox.home / "elsewhere/garden"), sandbox.home / "chronicle"
    root.mkdir()
    assert episodes.name_at(str(folder), str(root)) == ""
    os.symlink(folder, root / "garden")
    assert episodes.name_at(str(folder), str(root)) == "garden"
