import os

import pytest

from miadi_tui.backends.platform import git, git_changes
from miadi_tui.backends.platform.git_changes import Changed, Hunk


@pytest.fixture
def folder(sandbox):
    folder = sandbox.root / "work"
    (folder / "sub").mkdir(parents=True)
    sandbox.git(folder, "init", "-qb", "main")
    return folder


def commit(sandbox, folder, **texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    sandbox.git(folder, "add", ".")
    sandbox.git(folder, "commit", "-qm", "Start")


def changes(folder):
    found = git_changes.diffstat(str(folder))
    return found, git_changes.hunks(str(folder), found)


def test_staged_unstaged_renamed_and_new_files_count_and_git_is_left_as_it_was(sandbox, folder):
    commit(sandbox, folder, a="1\n2\n", gone="x\n", old="same\n", touched="t\n", **{".gitignore": "*.log\n"})
    (folder / "a").write_text("1\n3\n4\n")
    sandbox.git(folder, "rm", "-q", "gone")
    sandbox.git(folder, "mv", "old", "moved")
    (folder / "sub/new").write_text("one\ntwo")
    (folder / "picture").write_bytes(b"\0\1")
    (folder / "build.log").write_text("ignored\n")
    os.utime(folder / "touched", (1, 1))
    before = {path: path.stat().st_mtime_ns for path in (folder / ".git", *(folder / ".git").rglob("*"))}
    found, hunks = changes(folder)
    assert (found.branch, found.summary) == ("main", "+4 −2")
    assert found.files == (
        Changed("a", 2, 1),
        Changed("gone", 0, 1),
        Changed("moved", was="old"),
        Changed("picture", new=True, unread=True),
        Changed("sub/new", 2, new=True),
    )
    assert hunks == [
        Hunk("a", "@@ -1,2 +1,3 @@\n 1\n-2\n+3\n+4"),
        Hunk("gone", "@@ -1 +0,0 @@\n-x"),
        Hunk("sub/new", "@@ -0,0 +1,2 @@\n+one\n+two"),
    ]
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert changes(folder / "sub")[0].files == (Changed("new", 2, new=True),)


@pytest.mark.parametrize("name", ["é t", 'say "é"\t\n', "*", ":a", "HEAD"])
def test_odd_names_before_the_first_commit(sandbox, folder, name):
    (folder / name).write_text("-- a\n")
    sandbox.git(folder, "add", ".")
    assert changes(folder)[1] == [Hunk(name, "@@ -0,0 +1 @@\n+-- a")]


def test_big_files_are_only_named_and_a_link_is_not_followed(sandbox, folder):
    commit(sandbox, folder, big="a\n")
    for name in ("big", "huge"):
        (folder / name).write_text("line\n" * 300_000)
    (folder / "link").symlink_to("huge")
    found, hunks = changes(folder)
    assert [each.path for each in found.files if each.unread] == ["big", "huge"]
    assert hunks == [Hunk("link", "@@ -0,0 +1,1 @@\n+huge")]


def test_no_repository_has_no_changes(sandbox):
    assert git_changes.diffstat(str(sandbox.root)) is None
    assert git_changes.diffstat(str(sandbox.root / "gone")) is None


def test_one_look_at_a_repository_counts_its_folders_as_a_look_at_each_does(sandbox, folder):
    names = ("edited", "edited/deep", "edit", "new", "from", "to", "within", "ignoring")
    for name in names:
        (folder / name).mkdir()
    commit(sandbox, folder, **{".gitignore": "*.log\n"}, **{f"{name}/a": f"{name}\n" for name in names})
    for name in ("edited/deep/a", "new/b", "ignoring/b.log"):
        (folder / name).write_text("more\n")
    sandbox.git(folder, "mv", "from/a", "to/b")
    sandbox.git(folder, "mv", "within/a", "within/b")
    sandbox.git(folder, "init", "new/nested")
    (sandbox.root / "link").symlink_to(folder / "new")
    asked = [str(folder / name) for name in (*names, "", "gone", "../link")]
    found = git_changes.diffstats(git.discover(str(folder)), asked)
    assert set(asked) - found.keys() == {str(folder / name) for name in ("from", "to", "gone")}
    assert found == {each: git_changes.diffstat(each) for each in found}
    assert found[str(folder / "edited")].files == (git_changes.Changed("deep/a", 1, 1),)
