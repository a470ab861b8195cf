"""The door to git, which takes and the diary share."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from miadi_tui.backends.platform import git, git_fetch, publishing
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo.sandbox import wait_for


@pytest.fixture
def repo(studio):
    return git.discover(str(studio.episode))


def commit(studio, repo, name, text="words"):
    (studio.root.parent / name).write_text(text)
    return git.commit(repo, [name], f"Add {name}")


def test_discovery_ignores_the_variables_of_a_git_hook(studio, sandbox):
    sandbox.env["GIT_DIR"] = str(studio.origin)
    assert git.discover(str(studio.episode)).root == str(studio.root.parent)
    assert git.discover(str(sandbox.home)) is None


def test_a_name_is_never_a_pattern(studio, repo):
    (studio.root.parent / "other.txt").write_text("not mine")
    commit(studio, repo, "*.txt")
    assert studio.git("status", "--porcelain") == "?? other.txt"


def test_a_hook_refuses_in_its_own_words_and_the_index_is_as_it_was(studio, repo):
    hook = studio.root.parent / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho 'not on a Sunday' >&2\nexit 1\n"), hook.chmod(0o755)
    with pytest.raises(git.Refused, match="not on a Sunday"):
        commit(studio, repo, "new.txt")
    assert studio.git("status", "--porcelain") == "?? new.txt"


def test_fetches_at_once_become_one(studio, repo):
    tracked, calls = git.upstream(repo), studio.count_git_calls()
    with ThreadPoolExecutor(6) as pool:
        outcomes = set(pool.map(lambda _: git_fetch.fetch(repo, tracked, fresher_than=60), range(6)))
    fetches = [call for call in calls() if " fetch " in call]
    assert len(outcomes) == len(fetches) == 1 and not outcomes.pop().error


def test_a_fetch_that_hangs_is_ended(studio, repo, sandbox, monkeypatch):
    monkeypatch.setattr(git_fetch, "FETCH_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        studio.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/x")
        assert "no answer in 0.3 s" in git_fetch.fetch(repo, git.upstream(repo)).error
        wait_for(lambda: not sandbox.processes(), "git to end")


def test_a_push_from_behind_is_told_apart_and_a_merge_keeps_both_histories(studio, repo):
    studio.git("config", "pull.rebase", "true")
    mine = commit(studio, repo, "mine.txt")
    studio.push()
    outgoing = publishing.review(repo)
    assert [*map(str, outgoing.commits)] == [f"{mine} Add mine.txt"]
    with pytest.raises(publishing.Behind):
        publishing.send(outgoing)
    publishing.send(publishing.catch_up(outgoing))
    assert studio.sandbox.git(studio.origin, "rev-parse", "--short", "main^1") == mine


def test_a_conflict_is_undone_and_nothing_is_stashed(studio, repo, sandbox):
    studio.git("config", "merge.autoStash", "true")
    (studio.other / "both.txt").write_text("theirs")
    for step in (["add", "."], ["commit", "-m", "Theirs"], ["push"]):
        sandbox.git(studio.other, *step)
    mine = commit(studio, repo, "both.txt", "mine")
    (studio.episode / "episode.yaml").write_text("episode: 349\ntitle: unsaved\n")
    with pytest.raises(git.Refused, match=r"(?s)CONFLICT.*undone"):
        publishing.catch_up(publishing.review(repo))
    assert studio.git("rev-parse", "--short", "HEAD") == mine and studio.git("stash", "list") == ""
    assert studio.git("status", "--porcelain") == f" M chronicle/{studio.episode.name}/episode.yaml"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (["checkout", "--detach"], "detached"),
        (["checkout", "-b", "side"], "side would be pushed onto origin/main"),
        (["remote", "remove", "origin"], "no remote"),
    ],
)
def test_a_push_with_no_proper_target_says_why(studio, repo, step, words):
    studio.git(*step)
    with pytest.raises(Problem, match=words):
        publishing.target(repo)
