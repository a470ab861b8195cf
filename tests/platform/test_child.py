import sys

import pytest

from miadi_tui.backends.platform import child, processes
from miadi_tui.demo.sandbox import wait_for


def shell(script, **options):
    return child.run(["sh", "-c", script], **{"seconds": 60} | options)


def test_more_than_a_pipe_holds_goes_in_and_comes_out():
    given = "é".encode() * 1_000_000
    ran = shell(r"cat; printf 'no \377' >&2; exit 3", input=given)
    assert (ran.code, ran.stdout == given, ran.errors) == (3, True, "no �")


def test_a_program_that_never_reads_or_leaves_a_child_behind_does_not_hold_us():
    ran = shell("sleep 600 & echo $!", input=b"x" * 1_000_000)
    assert ran.code == 0 and processes.find(int(ran.output))


def test_a_watch_that_raises_ends_the_program_and_all_that_it_started():
    def watch(ran):
        if ran.stdout.endswith(b"\n"):
            raise LookupError(int(ran.output))

    with pytest.raises(LookupError) as stopped:
        shell("(trap '' TERM; exec sleep 600) & echo $!; wait", watch=watch)
    wait_for(lambda: not processes.find(stopped.value.args[0]))


@pytest.mark.parametrize("run", [child.run, child.ask])
def test_a_program_is_ended_at_its_deadline(run):
    with pytest.raises(child.Overdue, match=r"sleep gave no answer in 0\.05 s"):
        run(["sleep", "600"], seconds=0.05)


def test_closing_its_pipes_does_not_free_a_program_from_its_deadline():
    with pytest.raises(child.Overdue):
        shell("exec sleep 600 <&- >&- 2>&-", seconds=0.2)


def test_a_background_program_logs_and_can_be_ended(sandbox):
    started = child.Background(["sh", "-c", "echo up; exec sleep 600"], log=(log := sandbox.home / "a/log"))
    wait_for(lambda: log.read_text() == "up\n")
    assert started.wait() is None and started.end() == -15


def test_forked_work_gives_its_value_or_nothing_if_it_fails_or_is_not_over(sandbox):
    script = """
import os
from miadi_tui.backends.platform import child
gate, opener = os.pipe()
whole, failed = child.forked(lambda: "é" * 1_000_000), child.forked(lambda: 1 / 0)
late = child.forked(lambda: (os.close(opener), os.read(gate, 1)))
print(len(whole(60)), failed(60), late(0))
os.write(opener, b"!")
print(late(60))
"""
    done = sandbox.run(sys.executable, "-c", script)
    assert (done.stdout, done.stderr) == ("1000000 None None\n(None, b'!')\n", "")
