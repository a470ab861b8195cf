"""`mpn serve`, with shell commands for responders."""

import shlex
from pathlib import Path

import pytest

from miadi_tui.backends.network import answer_command
from miadi_tui.backends.network.auto_answer import UNATTENDED
from miadi_tui.backends.platform import processes
from miadi_tui.demo.sandbox import wait_for
from tests.support.network import finish

HELD = "echo $$ >> started; until [ -e go ]; do sleep 0.05; done; cat"


@pytest.fixture(autouse=True)
def joined(room):
    room.join("claude", "--purpose", "Reviews")


def started():
    return Path("started").read_text().split() if Path("started").exists() else []


def test_two_serves_run_each_prompt_once(room):
    for _ in range(2):
        room.serve("tee -a seen; echo >> seen")
    asked = {room.ask("claude", f"number-{number}"): f"number-{number}" for number in range(12)}
    for msg_id, text in asked.items():
        assert room.reply_to(msg_id).response == text
    assert Path("seen").read_text().count("number") == 12


def test_no_more_responders_run_at_once_than_the_limit_and_the_rest_stay_unclaimed(room):
    room.serve(HELD, "--concurrency", "2")
    asked = [room.ask("claude", f"number {number}") for number in range(3)]
    wait_for(lambda: len(started()) >= 2, "two responders")
    assert [prompt["msg_id"] for prompt in room.mpn_json("inbox", "--wait")] == asked[2:]
    Path("go").touch()
    assert [room.reply_to(msg_id).response for msg_id in asked[:2]] == ["number 0", "number 1"]
    assert len(started()) == 2


def test_the_responder_gets_no_token_no_attachments_and_the_next_hop_count(room):
    token = room.sandbox.env["MIADI_PI_NETWORK_TOKEN"]
    room.serve("env > seen; cat", env={"A_COPY": f"Bearer {token}"})
    prompt = "Read @/etc/hostname; $(touch ran) `touch ran`"
    assert room.reply_to(room.ask("claude", prompt, hops=1)).response == prompt
    seen = Path("seen").read_text()
    assert token not in seen
    assert {"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "MIADI_PI_NETWORK_HOPS=2"} <= set(seen.splitlines())
    assert not Path("ran").exists()


def test_the_default_responder_is_claude_with_no_tools(room):
    room.sandbox.program("claude", r"""printf "'%s' " "$@" """)
    room.background("serve")
    assert shlex.split(room.reply_to(room.ask("claude")).response)[:3] == ["-p", "--tools", ""]


def test_failures_become_error_replies_that_hold_no_stderr_and_serving_goes_on(room):
    server = room.serve(
        "read -r word; case $word in fail*) echo private >&2; echo half; exit 3;; flood) yes;; "
        "quotes) head -c 40000 /dev/zero | tr '\\0' '\"';; *) echo fine;; esac"
    )
    failed = room.reply_to(room.ask("claude", "fail\n" + "unread " * 9000))
    assert (failed.status, failed.response, failed.error) == ("error", None, "the responder exited 3")
    assert Path(answer_command.failure_log()).read_text() == "private\n"
    for word in ("flood", "quotes"):
        assert "over the limit of 65,536" in room.reply_to(room.ask("claude", word)).error
    assert room.reply_to(room.ask("claude", "confidential")).response == "fine"
    server.terminate()
    log = finish(server)
    assert not any(word in log for word in ("private", "confidential", "fine"))


def test_a_responder_that_overruns_is_ended_with_its_children(room):
    room.serve("sleep 600 & echo $! >> started; wait", "--responder-timeout", "1")
    assert room.reply_to(room.ask("claude")).error == "the responder timed out after 1 s"
    wait_for(lambda: not any(processes.find(int(pid)) for pid in started()), "its child to end")


def test_the_purpose_admits_that_nobody_reads_for_as_long_as_it_serves(room):
    def purpose():
        return getattr(room.cards().get("claude"), "purpose", "")

    server = room.serve("cat")
    assert purpose() == f"Reviews {UNATTENDED}"
    room.join("claude")
    wait_for(lambda: UNATTENDED in purpose(), "the admission to return after a join")
    server.terminate()
    finish(server)
    assert purpose() == "Reviews"


def test_an_answer_composed_during_a_hub_restart_is_delivered_without_a_second_run(room):
    room.serve(HELD)
    msg_id = room.ask("claude", "Through the crash")
    wait_for(started, "the responder")
    room.kill()
    Path("go").touch()
    wait_for(lambda: not processes.find(int(started()[0])), "the responder to finish")
    room.start()
    assert room.reply_to(msg_id).response == "Through the crash"
    assert UNATTENDED in wait_for(lambda: room.cards().get("claude"), "it to register again").purpose
    assert len(started()) == 1


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_serve_that_is_ended_leaves_its_prompt_to_the_next(room, ending):
    first = room.serve(HELD)
    msg_id = room.ask("claude")
    wait_for(started, "the responder")
    room.serve("echo second")
    assert not room.read(msg_id).final
    getattr(first, ending)()
    assert room.reply_to(msg_id).response == "second"


def test_serve_does_not_undo_leave(room):
    server = room.serve("cat")
    room.mpn("leave")
    assert "has left the network" in finish(server)
    assert not room.cards()
