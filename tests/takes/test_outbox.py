"""git keeps what we commit, and publishes only that."""

import shutil

import pytest

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.platform import git, publishing
from miadi_tui.backends.takes import committing
from miadi_tui.items.now.outbox_source import OutboxSource
from tests.support.console import read_then_press
from tests.support.takes import LONG_AGO, printed


def found(studio, name):
    return next(
        take for take in EpisodeReader(episodes.find(str(studio.episode))).read() if take.name == name
    )


def ship(studio, name):
    committing.commit(take := found(studio, name), then_push=True)
    committing.publish(take)


def waiting():
    return [(need.why, need.item.reason) for need in OutboxSource().read().needs]


def published(studio):
    return studio.sandbox.git(studio.origin, "log", "--format=%s", "--name-only", "main")


def write(studio, clone, name, text, subject):
    (clone / name).parent.mkdir(parents=True, exist_ok=True)
    (clone / name).write_text(text)
    studio.sandbox.git(clone, "add", name)
    studio.sandbox.git(clone, "commit", "-m", subject)


def diverge(studio):
    write(studio, studio.other, "both.txt", "theirs", "Theirs")
    studio.sandbox.git(studio.other, "push")
    write(studio, studio.root.parent, "both.txt", "first", "First")
    write(studio, studio.root.parent, "both.txt", "mine", "Mine")
    studio.git("fetch")


def stop(studio, command):
    studio.sandbox.run("sh", "-c", command, cwd=studio.root.parent, check=False)


@pytest.mark.parametrize(
    ("start", "words", "end"),
    [
        ("git pull --rebase", "git rebase is", "rebase --abort"),
        ("git rebase --apply origin/main", "git rebase is", "rebase --abort"),
        ("git merge origin/main", "git merge is", "merge --abort"),
        ("git cherry-pick origin/main", "git cherry-pick is", "cherry-pick --abort"),
        ("git revert HEAD~1", "git revert is", "revert --abort"),
        ("git cherry-pick origin/main HEAD~1; git commit -am Both", "or revert is", "cherry-pick --quit"),
        ("git format-patch -1 --stdout origin/main | git am", "git am is", "am --abort"),
        ("git bisect start HEAD HEAD~2", "git bisect is", "bisect reset"),
        ("git switch --detach", "HEAD is detached", "switch main"),
    ],
)
def test_a_commit_that_git_could_drop_is_queued(studio, start, words, end):
    diverge(studio)
    stop(studio, start)
    take, head = studio.record(), studio.git("rev-parse", "HEAD")
    with pytest.raises(outbox.Held, match=words):
        committing.commit(found(studio, take))
    [(why, reason)] = waiting()
    assert why == "commit" and words in reason and studio.git("rev-parse", "HEAD") == head
    studio.git(*end.split())
    assert len(waiting()) == 1 and found(studio, take).git == "uncommitted"  # looking commits nothing
    committing.commit(found(studio, studio.record("The next one.")))
    assert found(studio, take).git == "committed" and waiting() == []


def test_the_console_makes_a_queued_commit_and_then_asks_for_the_push(studio, console, sandbox):
    diverge(studio)
    stop(studio, "git pull --rebase")
    take = studio.record()
    done = sandbox.run("sh", "-c", printed(studio.wake(), "commit"), check=False)
    assert done.returncode == 1 and "queued" in done.stderr and "committed" not in done.stdout
    terminal = console("now")
    terminal.wait_for("Queued: git rebase")
    studio.git("rebase", "--abort")
    terminal.wait_for("Waits for p")
    assert found(studio, take).git == "committed" and take not in published(studio)


def test_a_queued_commit_that_is_refused_stays_with_the_refusal(studio):
    take = studio.record()
    studio.git("switch", "--detach")
    with pytest.raises(outbox.Held):
        ship(studio, take)
    studio.git("switch", "main")
    hook = studio.root.parent / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho not on a Sunday; exit 1\n"), hook.chmod(0o755)
    outbox.flush(git.discover(str(studio.episode)))
    assert waiting() == [("commit", "not on a Sunday")]
    hook.unlink()
    committing.commit(found(studio, take))
    assert take in published(studio) and waiting() == []


def test_a_selection_is_queued_whole(studio):
    takes = [found(studio, studio.record()) for _ in range(2)]
    studio.git("switch", "--detach")
    with pytest.raises(outbox.Held):
        outbox.commit_each(takes, committing.commit)
    assert len(waiting()) == 2


def purge(studio, *, moved_on=True):
    """Another clone removes a take that this one has merged."""
    secret = studio.push("A secret.", when=LONG_AGO)
    studio.git("pull")
    studio.sandbox.git(studio.other, "reset", "--hard", "HEAD~1")
    if moved_on:
        write(studio, studio.other, "later.txt", "words", "Later")
    studio.sandbox.git(studio.other, "push", "--force")
    return secret


@pytest.mark.parametrize(
    ("moved_on", "meanwhile"),
    [
        (False, "true"),
        (True, "true"),
        (True, "git fetch"),
        (True, "git pull --no-rebase --no-edit"),
        (True, "git fetch && git rebase --no-fork-point origin/main"),
        (True, "git config core.logAllRefUpdates false && rm -r .git/logs"),
    ],
)
def test_a_purged_take_is_not_published_again(studio, moved_on, meanwhile):
    secret = purge(studio, moved_on=moved_on)
    studio.sandbox.run("sh", "-c", meanwhile, cwd=studio.root.parent)
    before, take = published(studio), studio.record()
    for _ in range(2):
        with pytest.raises(outbox.Held, match=f"origin/main was rewritten.*{secret}"):
            ship(studio, take)
        studio.git("reflog", "expire", "--expire=now", "--all")
    assert published(studio) == before and studio.git("log", "-1", "--format=%s").startswith(f"Store {take}")
    assert [why for why, _ in waiting()] == ["push"]
    studio.git("rebase", "--onto", "origin/main", "HEAD~1")
    ship(studio, take)
    assert take in published(studio) and secret not in published(studio) and waiting() == []


def test_a_purge_fetched_by_hand_is_known_with_no_reflog(studio, sandbox):
    secret, repo = studio.push(when=LONG_AGO), git.discover(str(studio.root))
    studio.git("pull")
    publishing.review(repo)
    sandbox.git(studio.other, "push", "--force", "origin", "HEAD~1:main")
    studio.git("fetch")
    studio.git("reflog", "expire", "--expire=now", "--all")
    with pytest.raises(publishing.Rewritten, match=secret):
        publishing.review(repo)


def test_a_purge_that_a_fresh_clone_fetched_by_hand_is_known(studio, sandbox):
    secret = studio.push(when=LONG_AGO)
    sandbox.git(sandbox.root, "clone", studio.origin, fresh := sandbox.root / "fresh")
    sandbox.git(studio.other, "push", "--force", "origin", "HEAD~1:main")
    sandbox.git(fresh, "fetch")
    with pytest.raises(publishing.Rewritten, match=secret):
        publishing.review(git.discover(str(fresh)))


def test_a_purge_between_the_review_and_the_push_is_not_undone(studio, sandbox):
    secret = studio.push(when=LONG_AGO)
    studio.git("pull")
    committing.commit(found(studio, studio.record()))
    outgoing = publishing.review(git.discover(str(studio.episode)))
    sandbox.git(studio.other, "push", "--force", "origin", "HEAD~1:main")
    with pytest.raises(publishing.Behind):
        publishing.send(outgoing)
    assert secret not in published(studio)


def test_a_deleted_branch_is_not_brought_back_but_a_new_one_can_be_pushed(studio, sandbox):
    sandbox.git(studio.origin, "update-ref", "-d", "refs/heads/main")
    with pytest.raises(outbox.Held, match="origin/main was deleted"):
        ship(studio, take := studio.record())
    studio.git("update-ref", "-d", "refs/remotes/origin/main")
    publishing.send(publishing.review(git.discover(str(studio.episode))))
    assert take in published(studio) and waiting() == []


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("plans.txt", "Private work"),
        ("plans.txt", "Store 1 in Episode 349"),
        ("chronicle/e/captures/1/1.webm", "Store 1 in Episode 349"),
        ("chronicle/e/captures/2/capture.json", "Store 1 in Episode 349"),
        ("plans.md", "[diary] Plans"),
    ],
)
def test_any_other_commit_holds_an_unattended_push(studio, name, subject):
    write(studio, studio.root.parent, name, "private", subject)
    studio.push(when=LONG_AGO)
    before = published(studio)
    for _ in range(2):
        with pytest.raises(outbox.Held, match="waits for `p`"):
            ship(studio, studio.record())
    [(why, reason)] = waiting()
    assert why == "push" and subject in reason and published(studio) == before
    assert studio.git("rev-list", "--merges", "HEAD") == ""


def test_the_users_own_merge_holds_an_unattended_push(studio):
    committing.commit(found(studio, studio.record()))
    studio.push(when=LONG_AGO)
    studio.git("pull", "--no-rebase", "--no-edit", "--strategy=ours")
    with pytest.raises(outbox.Held, match="Merge branch"):
        ship(studio, studio.record())


def test_takes_entries_and_our_merges_go_out_and_tags_do_not(studio, sandbox):
    write(studio, studio.root.parent, "diaries/260920-1000-beans.md", "# Beans", "[diary] Beans")
    committing.commit(found(studio, first := studio.record()))
    studio.push(when=LONG_AGO)
    publishing.catch_up(publishing.review(git.discover(str(studio.episode))))
    studio.git("config", "push.followTags", "true")
    studio.git("tag", "-am", "Private", "private")
    studio.push(when=LONG_AGO)
    ship(studio, second := studio.record())
    assert all(name in published(studio) for name in ("beans.md", first, second))
    assert sandbox.git(studio.origin, "tag") == "" and waiting() == []


def test_a_queued_take_that_was_deleted_is_reported(studio):
    take = studio.record()
    studio.git("switch", "--detach")
    with pytest.raises(outbox.Held):
        ship(studio, take)
    studio.git("switch", "main")
    shutil.rmtree(studio.folder(take))
    outbox.flush(git.discover(str(studio.episode)))
    assert "no longer in the work tree" in waiting()[0][1]


def test_p_in_now_refuses_a_rewrite_and_pushes_the_rest(studio, console):
    secret, take = purge(studio), studio.record()
    write(studio, studio.root.parent, "plans.txt", "words", "My own work")
    assert studio.mia("commit", take, "--push", check=False).returncode == 1
    studio.mia("heard", take)
    terminal = console("now")
    terminal.wait_for("The push waits for p")
    terminal.press("p")
    read_then_press(terminal, "╭─ origin/main was rewritten", "Escape")
    terminal.wait_for("Nothing was pushed")
    studio.git("rebase", "--onto", "origin/main", "HEAD~2")
    terminal.press("p")
    read_then_press(terminal, "Push 2 commits", "y")
    terminal.wait_for("Pushed 2 commits", "Nothing awaits you")
    assert "My own work" in published(studio) and secret not in published(studio)
