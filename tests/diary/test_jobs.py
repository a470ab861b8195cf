import json
import os
import signal
import sys
from pathlib import Path

import pytest

from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.diary import jobs, missed_sessions
from miadi_tui.backends.diary.source import DiarySource
from miadi_tui.backends.platform import processes
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.now.outbox_source import OutboxSource
from tests.support.diary import ANSWER, command, greeting, he, reply, transcript

# The writer, failing just after its Nth rename, link or child process.
STOPPED = """
import errno, os, signal, subprocess, sys
from miadi_tui.cli.ava_diary import main
how, left = sys.argv.pop(1), int(sys.argv.pop(1))
def count():
    global left
    left -= 1
    if how == "kill" and left == 0:
        os.kill(os.getpid(), signal.SIGKILL)
def counted(call):
    def run(*arguments, **options):
        result = call(*arguments, **options)
        count()
        return result
    return run
def write(descriptor, data, write=os.write):
    if os.path.isfile(f"/dev/fd/{descriptor}") and (count() or left <= 0):
        raise OSError(errno.ENOSPC, "No space left on device")
    return write(descriptor, data)
if how == "kill":
    os.replace, os.link = counted(os.replace), counted(os.link)
    subprocess.Popen.communicate = counted(subprocess.Popen.communicate)
else:
    os.write = write
main()
"""


def one_whole_entry(ava):
    [entry] = ava.entries()
    assert entry.read_text().endswith("---\n# The beans can wait\n\nWe counted rows.\n")
    assert ava.subjects() == ["[diary] The beans can wait", "Start the diary"]
    assert ava.sandbox.git(ava.folder, "status", "--short") == ""
    assert jobs.listed() == []


@pytest.mark.parametrize("how", ["kill", "full disk"])
def test_a_writer_stopped_at_any_step_then_retried_gives_one_whole_entry(ava, sandbox, how):
    path = transcript("s", *greeting())
    for step in range(1 if how == "kill" else 2, 100):  # the first write is the job itself
        done = sandbox.run(sys.executable, "-c", STOPPED, how, str(step), "--transcript", path, check=False)
        if done.returncode:
            assert "Traceback" not in done.stderr
            ava.run("retry")
        one_whole_entry(ava)
        if not done.returncode:
            break
        sandbox.git(ava.folder, "reset", "-q", "--hard", "origin/main")
    assert 8 < step < 99


def test_a_writer_killed_while_the_model_works_leaves_a_failed_job(ava, sandbox):
    ava.hold()
    writer = sandbox.start("ava-diary", "--transcript", transcript("s", *greeting()))
    wait_for(ava.calls)
    assert [job["state"] for job in ava.listed("jobs")] == ["writing"]
    writer.send_signal(signal.SIGKILL)
    writer.wait()
    assert [(job["state"], job["reason"]) for job in ava.listed("jobs")] == [("failed", jobs.INTERRUPTED)]
    ava.release()
    ava.run("retry", "s")
    one_whole_entry(ava)


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ("api", "claude exited 1: API Error: 529 overloaded"),
        ("block", "the answer holds no <diary> block: I would rather not."),
        ("slow", "claude gave no answer in 0.3 s"),
        ("missing", "no-claude was not found"),
        ("mode", "AVA_DIARY_GIT is 'comit'"),
    ],
)
def test_a_failed_entry_is_kept_with_its_reason_and_retried(ava, sandbox, trouble, reason):
    ava.answers(*(("API Error: 529 overloaded", 1) if trouble == "api" else ("I would rather not.", 0)))
    if trouble == "slow":
        ava.hold()
    env = {
        "slow": {"AVA_DIARY_TIMEOUT": "0.3"},
        "missing": {"AVA_DIARY_CLAUDE_BIN": "no-claude"},
        "mode": {"AVA_DIARY_GIT": "comit"},
    }.get(trouble)
    ava.hook("SessionEnd", transcript("s", *greeting()), env, reason="other")
    ava.settled()
    assert reason in ava.run("jobs").stdout and ava.entries() == []
    log = sandbox.home / ".local/state/ava-companion/diary.log"
    wait_for(lambda: reason in log.read_text())
    assert [need.why for need in DiarySource().read().needs] == ["failed"]
    assert ava.run("retry", env=env, check=False).returncode == 1
    if trouble == "slow":
        ava.release()
    ava.answers(ANSWER)
    ava.run("retry")
    one_whole_entry(ava)


def test_a_retry_honours_the_sessions_folder_and_git_mode(ava, sandbox):
    ava.answers("", 1)
    env = {"AVA_DIARY_DIR": "sacredava/other", "AVA_DIARY_GIT": "off"}
    ava.write(transcript("s", *greeting()), env=env, check=False)
    ava.answers(ANSWER)
    ava.run("retry", cwd="/")
    assert len(list((sandbox.home / "sacredava/other").iterdir())) == 1
    assert ava.subjects() == ["Start the diary"]


def test_a_refused_commit_keeps_the_entry_and_a_retry_asks_no_model(ava):
    hook = ava.folder.parent / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho not on a Sunday >&2; exit 1\n")
    hook.chmod(0o755)
    path = transcript("s", *greeting())
    done = ava.write(path, check=False)
    assert done.returncode == 1
    assert f"The entry is kept at {ava.entries()[0]}, not committed: not on a Sunday" in done.stderr
    hook.unlink()
    path.unlink()
    ava.run("retry")
    one_whole_entry(ava)
    assert len(ava.calls()) == 1


def test_a_failed_push_is_a_failure_until_the_entry_is_pushed(ava, sandbox):
    origin = sandbox.root / "sacredava.git"
    origin.rename(away := sandbox.root / "away")
    done = ava.write(transcript("s", *greeting()), env={"AVA_DIARY_GIT": "push"}, check=False)
    assert done.returncode == 1 and "but not pushed" in done.stderr and "sacredava.git" in done.stderr
    assert len(DiarySource().read().jobs) == 1
    away.rename(origin)
    sandbox.git(ava.folder, "push", "-q")
    assert DiarySource().read().jobs == ()


def test_an_entry_written_during_a_rebase_outlives_its_abort(ava, sandbox):
    sandbox.git(ava.folder, "-c", "sequence.editor=echo break >>", "rebase", "-i", "HEAD")
    done = ava.write(transcript("s", *greeting()), env={"AVA_DIARY_GIT": "push"}, check=False)
    assert done.returncode == 1 and "not committed: the commit is queued" in done.stderr
    [need] = OutboxSource().read().needs
    assert (need.kind, need.why) == ("diary", "commit") and "rebase is under way" in need.item.reason
    assert [need.why for need in DiarySource().read().needs] == ["review"]
    sandbox.git(ava.folder, "rebase", "--abort")
    ava.run("retry")
    one_whole_entry(ava)
    assert ava.listed()[0]["git"] == "pushed" and OutboxSource().read().needs == ()


def test_the_writer_pushes_none_of_the_users_commits(ava, sandbox):
    sandbox.git(ava.folder, "commit", "--allow-empty", "-m", "Private work")
    done = ava.write(transcript("s", *greeting()), env={"AVA_DIARY_GIT": "push"}, check=False)
    assert done.returncode == 1 and "but not pushed: the push waits for `p`" in done.stderr
    assert sandbox.git(sandbox.root / "sacredava.git", "log", "--format=%s") == "Start the diary"
    [need] = OutboxSource().read().needs
    assert (need.kind, need.why) == ("diary", "push") and "Private work" in need.item.reason
    sandbox.git(ava.folder, "push", "-q")
    assert OutboxSource().read().needs == () and ava.listed("jobs") == []


def test_talk_that_ends_while_an_entry_is_being_written_gets_its_own(ava):
    ava.hold()
    ava.hook("SessionEnd", transcript("s", *greeting()))
    wait_for(ava.calls)
    ava.hook("SessionEnd", transcript("s", *greeting(60)))
    ava.release()
    assert ava.settled() == []
    assert [entry["git"] for entry in ava.listed()] == ["committed", "committed"]


def test_an_unknown_job_is_refused(ava):
    done = ava.run("retry", "nope", check=False)
    assert done.returncode == 1 and "session nope has no job" in done.stderr


def test_damaged_jobs_are_reported_and_the_entries_still_listed(ava):
    ava.write(transcript("s", *greeting()))
    Path(jobs.document().path).write_text('{"version": 1, "jobs": {"s": {"what": 1}}}')
    found = DiarySource().read()
    assert len(found.entries) == 1 and "jobs.json is damaged" in found.problems[0]


def test_sessions_that_ended_with_no_entry_are_found(ava):
    transcript("silent", he("Ava?", 1000), reply("No.", 1001))
    ava.write(transcript("written", *greeting(2000)))
    transcript("written", command("/exit", at=2500))
    ava.write(transcript("resumed", *greeting(3000)))
    transcript("resumed", *greeting(3500))
    transcript("cut", *greeting(4000))
    transcript("live", *greeting(5000))
    running = Path(session_files.session_file(os.getpid()))
    running.parent.mkdir()
    running.write_text(json.dumps({"sessionId": "live", "procStart": processes.find(os.getpid()).started}))
    source = DiarySource()

    def found():
        return [(each.session, each.continues) for each in source.read().missed]

    assert found() == [("cut", ""), ("resumed", "The beans can wait")]
    running.unlink()
    missed_sessions.dismiss(["cut", "resumed"])
    assert found() == [("live", "")]
    os.utime(transcript("cut", *greeting(6000)), (2**32, 2**32))
    assert found() == [("cut", ""), ("live", "")]
    assert DiarySource().read().missed == source.read().missed
