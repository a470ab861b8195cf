import os
import time
from pathlib import Path

import pytest

from miadi_tui.backends.diary import entries, git_state, settings
from miadi_tui.backends.diary.reviews import Reviews
from miadi_tui.backends.diary.source import DiarySource
from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.platform import clock, places
from miadi_tui.demo import diary, world
from tests.support.diary import START, greeting, transcript

TEXT = diary.entry_text("L'été", "Body.", START, "s1", cwd="/a: b #c", continues="before.md")


def put(ava, name, text=TEXT):
    (ava.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def states(ava):
    return {entry["file"]: (entry["git"], entry["reviewed"]) for entry in ava.listed()}


def test_the_sample_diary_lists_every_shape_newest_first(sandbox):
    diary.build(sandbox, world.SMALL)
    found = DiarySource().read()
    assert [(entry.title, entry.git, entry.review) for entry in found.entries] == [
        ("The bridge, again", "untracked", "new"),
        ("What the river was for", "committed", "new"),
        ("Seeds with no labels", "edited", "changed"),
        ("A kitchen in winter", "pushed", "reviewed"),
        ("Night ferry", "pushed", "reviewed"),
        ("Première lanterne", "pushed", "reviewed"),
    ]
    assert [need.why for need in found.needs] == ["no entry", "review", "review", "review"]


def test_a_later_launch_recalls_the_last_rows_and_counts_none_until_it_has_read(sandbox):
    diary.build(sandbox, world.SMALL)
    source = DiarySource()
    assert source.recall() is None
    shown = source.read().entries
    source.close()
    os.remove(shown[0].path)
    DiarySource().close()  # one that read nothing leaves them alone
    recalled = (later := DiarySource()).recall()
    assert (recalled.entries, recalled.needs) == (shown, ())
    assert later.read().entries == shown[1:]
    [rows] = Path(places.cache("diary")).glob("rows-*")
    for damage in ("{half", '{"version": 1, "entries": [["too", "short"]]}'):
        rows.write_text(damage)
        assert DiarySource().recall() is None


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT,
        TEXT.replace("# L", "#\u00a0L"),
        "\n" + TEXT.replace("---\n", "---  \n"),
        TEXT.replace("session: s1", 'session: "s1"').rstrip(),
    ],
)
def test_an_entry_reads_the_same_however_it_was_saved(ava, saved):
    put(ava, "a.md", saved)
    [entry] = ava.listed()
    assert (entry["title"], entry["date"]) == ("L'été", "2026-09-20T10:00:00.000Z")
    assert (entry["session"], entry["continues"]) == ("s1", "before.md")


def test_dates_come_from_the_header_then_the_name_then_the_file(ava):
    put(ava, "250101-0000-header.md")
    put(ava, "260305-1430-name.md", "```\n# Not a title\n```\n# Name\n")
    put(ava, "2026-01-15-day.md", "---\n\n# Day\n\nKeeper: Ava\n\n---\nText")
    put(ava, "999999-9999-neither.md", "No title.")
    os.utime(ava.folder / "999999-9999-neither.md", (1e9, 1e9))
    put(ava, "index.json", "{}")
    assert [(entry["title"], entry["date"][:16]) for entry in ava.listed()] == [
        ("L'été", "2026-09-20T10:00"),
        ("Name", "2026-03-05T14:30"),
        ("Day", "2026-01-15T12:00"),
        ("999999-9999-neither", clock.iso(1e9)[:16]),
    ]


def test_a_damaged_entry_is_named_and_the_rest_are_listed(ava):
    put(ava, "good.md")
    put(ava, "latin.md", b"# Title\n\xe9t\xe9\n")
    put(ava, "huge.md", b"x" * (entries.LARGEST_ENTRY + 1))
    os.mkfifo(ava.folder / "pipe.md")
    for _ in range(2):  # the second time from the index
        done = ava.run("list")
        assert "latin.md, line 2: not UTF-8 text. Save it as UTF-8." in done.stderr
        assert "over the limit" in done.stderr and "not a regular file" in done.stderr
        assert "L'été" in done.stdout


def test_the_folder_is_the_setting_then_her_source_then_the_state_folder(sandbox):
    sandbox.env["AVA_HOME"] = str(sandbox.home)
    assert settings.folder() == places.xdg_state("ava-companion", "diaries")
    (sandbox.home / "sacredava/diaries").mkdir(parents=True)
    assert settings.folder() == str(sandbox.home / "sacredava/diaries")
    sandbox.env["AVA_DIARY_DIR"] = "~/mine"
    assert settings.folder() == str(sandbox.home / "mine")


def test_only_what_was_committed_at_first_sight_counts_as_reviewed(ava, sandbox):
    put(ava, "old.md")
    diary.commit_all(sandbox, ava.folder, "old")
    put(ava, "loose.md")
    assert states(ava) == {"old.md": ("committed", True), "loose.md": ("untracked", False)}
    diary.commit_all(sandbox, ava.folder, "later")
    sandbox.git(ava.folder, "push", "-q")
    assert states(ava) == {"old.md": ("pushed", True), "loose.md": ("pushed", False)}


def test_the_writers_entry_is_unreviewed_even_if_it_came_before_any_look(ava, sandbox):
    put(ava, "old.md")
    diary.commit_all(sandbox, ava.folder, "old")
    ava.write(transcript("s", *greeting()))
    assert [(entry["git"], entry["reviewed"]) for entry in ava.listed()] == [
        ("committed", False),
        ("committed", True),
    ]


def test_a_folder_that_arrives_later_gets_its_own_first_sight(ava, sandbox):
    put(ava, "old.md")
    diary.commit_all(sandbox, ava.folder, "old")
    env = {"AVA_DIARY_DIR": str(sandbox.home / "clone/diaries")}
    assert ava.listed(env=env) == []
    sandbox.git(sandbox.home, "clone", "-q", "-c", "core.autocrlf=true", ava.folder.parent, "clone")
    assert [(entry["git"], entry["reviewed"]) for entry in ava.listed(env=env)] == [("pushed", True)]


def test_an_edit_needs_review_again_unless_it_was_made_here(ava, sandbox):
    put(ava, "a.md")
    diary.commit_all(sandbox, ava.folder, "a")
    source = DiarySource()
    source.read()
    with Reviews(str(ava.folder)).own_edit("a.md"):
        put(ava, "a.md", TEXT + "His.\n")
    assert source.read().entries[0][-3:-1] == ("edited", "reviewed")
    put(ava, "a.md", TEXT + "Not his.\n")
    assert source.read().entries[0].review == "changed"


def test_looking_leaves_the_repository_alone_and_repeats_itself(ava, sandbox):
    put(ava, "a.md")
    diary.commit_all(sandbox, ava.folder, "a")
    os.utime(ava.folder / "a.md", (time.time() - 99,) * 2)  # git would like to refresh its index
    before = {path: path.stat().st_ctime_ns for path in ava.folder.parent.rglob("*")}
    source = DiarySource()
    first = source.read()
    git_state.changes(first.entries[0]._replace(git="edited"))
    assert source.read() is first
    assert {path: path.stat().st_ctime_ns for path in ava.folder.parent.rglob("*")} == before


def test_damaged_marks_are_kept_and_reported(ava, sandbox):
    put(ava, "a.md")
    ava.listed()
    [marks] = (sandbox.home / ".local/state/miadi-console/diary").glob("reviews-*.json")
    marks.write_text("{half")
    done = ava.run("list")
    assert f"{marks} is damaged" in done.stderr and "a.md" in done.stdout
    assert marks.read_text() == "{half"


def test_a_damaged_index_loses_nothing(ava, sandbox):
    put(ava, "a.md")
    before = ava.listed()
    [index] = (sandbox.home / ".cache/miadi-console/diary").glob("entries-*.json")
    index.write_text('{"version": 1, "entries": {"a.md": [1]}}')
    assert ava.listed() == before


@pytest.mark.parametrize(
    "kind", ["no git", "unborn", "no remote", "detached", "linked", "shallow", "symlink"]
)
def test_real_repositories(ava, sandbox, kind):
    put(ava, "[a] é.md")
    diary.commit_all(sandbox, ava.folder, "a")
    sandbox.git(ava.folder, "push", "-q")
    folder = sandbox.home / "other/diaries"
    if kind in ("no git", "unborn", "no remote"):
        folder.mkdir(parents=True)
        (folder / "[a] é.md").write_text(TEXT)
    if kind in ("unborn", "no remote"):
        sandbox.git(folder, "init", "-q")
    if kind == "no remote":
        git_state.commit(str(folder), "[a] é.md")
    if kind in ("detached", "linked"):
        how = ["--detach"] if kind == "detached" else ["-b", "side"]
        sandbox.git(ava.folder, "worktree", "add", "-q", *how, folder.parent)
    if kind == "shallow":
        sandbox.git(sandbox.home, "clone", "-q", "--depth=1", f"file://{sandbox.root}/sacredava.git", "other")
    if kind == "symlink":
        folder.parent.mkdir()
        folder.symlink_to(ava.folder)
    env = {"AVA_DIARY_DIR": str(folder)}
    expected = {"no git": "untracked", "unborn": "untracked", "no remote": "committed"}.get(kind, "pushed")
    assert [entry["git"] for entry in ava.listed(env=env)] == [expected]
    if kind != "no git":
        (folder / "[a] é.md").write_text(TEXT + "More.\n")
        if kind == "detached":
            with pytest.raises(outbox.Held, match="detached"):
                git_state.commit(str(folder), "[a] é.md")
            sandbox.git(folder, "switch", "-c", "side")
        git_state.commit(str(folder), "[a] é.md")
        assert [entry["git"] for entry in ava.listed(env=env)] == ["committed"]
