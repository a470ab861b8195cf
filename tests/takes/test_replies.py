import socket

import pytest

from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.takes.source import TakesSource
from miadi_tui.demo.chronicle import write_take
from miadi_tui.demo.sandbox import wait_for
from tests.support.takes import phone_stand_in


def answered(studio):
    return {name: take["answered"] for name, take in studio.listed("--no-fetch").items()}


def test_a_reply_is_posted_in_the_kits_form_and_answers_its_take(studio, sandbox):
    posted, take = phone_stand_in(sandbox), studio.record()
    studio.wake()
    assert answered(studio) == {take: False} and f"unanswered: {take}" in studio.mia().stdout
    studio.mia("reply", take, input="\n  Start at the water.\r\n", env={"CLAUDE_CODE_SESSION_ID": "seat"})
    (body,), (line,) = posted, studio.replies()
    assert (body["episode"], body["take"], body["text"]) == (studio.episode.name, take, "Start at the water.")
    assert body["seat"].startswith("claude-code@")
    assert {"multiplexer": "none", "occupantId": "seat", "user": "sample"}.items() <= body["origin"].items()
    assert list(line) == ["id", "episode", "take", "text", "seat", "origin", "at"]
    assert answered(studio) == {take: True}
    assert {"state": "answered", "takes": [take], "reply": line["id"]}.items() <= studio.presence().items()


def test_only_a_take_that_our_listener_delivered_can_be_unanswered(studio):
    marked, woken = studio.record("Marked."), studio.record("Woken.")
    studio.mia("heard", marked)
    studio.wake()
    assert answered(studio) == {marked: None, woken: False}
    studio.mia("heard", woken)
    assert answered(studio) == {marked: None, woken: None}


def test_a_line_by_any_writer_answers_every_take_of_its_wake_and_no_other(studio):
    abandoned = studio.record("The seat died.")
    studio.wake()
    first, second = studio.record("One."), studio.record("Two.")
    studio.wake()
    studio.replies_file.parent.mkdir(parents=True)
    studio.replies_file.write_text('{"id": "torn", "ta\n')
    jsonl.append(studio.replies_file, {"id": "x", "take": second, "text": "Both.", "at": "2020-01-01T00:00Z"})
    last = studio.record("Three.")
    studio.wake()
    assert answered(studio) == {abandoned: False, first: True, second: True, last: False}
    jsonl.append(studio.replies_file, {"id": "y", "take": None, "text": "To the last wake."})
    assert answered(studio) == {abandoned: False, first: True, second: True, last: True}


def test_an_answer_to_the_old_text_does_not_answer_the_new(studio):
    take = studio.record("Misheard.")
    studio.wake()
    jsonl.append(studio.replies_file, {"id": "x", "take": take, "text": "What?"})
    write_take(studio.episode, take, "Corrected.")
    studio.wake()
    assert answered(studio) == {take: False}


@pytest.mark.parametrize("service", ["down", "refusing"])
def test_an_undelivered_reply_is_stored(studio, sandbox, service):
    take = studio.record()
    if service == "refusing":
        phone_stand_in(sandbox, {"success": False, "error": "not today"})
    done = studio.mia("reply", take, input="Kept.", check=False)
    assert done.returncode == 3 and "The reply is stored" in done.stderr
    assert ("not today" if service == "refusing" else "not running") in done.stderr
    assert [line["text"] for line in studio.replies()] == ["Kept."]


def test_a_reply_is_stored_before_it_is_sent_and_a_silent_service_times_out(studio, sandbox):
    take, port = studio.record(), int(sandbox.env["MIADI_PHONE_CAPTURE_PORT"])
    with socket.create_server(("127.0.0.1", port)) as silent:
        replying = sandbox.start("sh", "-c", f"echo Kept. | mia-listen reply {take}", cwd=studio.episode)
        with silent.accept()[0]:
            assert [line["text"] for line in studio.replies()] == ["Kept."]
            assert replying.wait(60) == 3


def test_a_reply_stored_while_the_service_was_down_is_not_doubled_when_it_is_back(studio, sandbox):
    from miadi_tui.backends.phone import running_service

    take = studio.record()
    assert studio.mia("reply", take, input="While down.", check=False).returncode == 3
    assert "http" in studio.mia("phone").stdout
    wait_for(lambda: running_service.health() == "ours", "the service")
    studio.mia("reply", input="Once up.")
    assert [line["text"] for line in studio.replies()] == ["While down.", "Once up."]


@pytest.mark.parametrize(
    ("take", "text", "words"),
    [
        (None, " \n", "empty"),
        (None, "x" * 20_001, "limit of 20,000"),
        ("990101000000", "Hello.", "no valid take"),
    ],
    ids=["empty", "too long", "unknown take"],
)
def test_a_reply_that_cannot_be_used_is_refused(studio, take, text, words):
    done = studio.mia("reply", take or studio.record(), input=text, check=False)
    assert done.returncode == 2 and words in done.stderr and not studio.replies()


def test_commands_and_the_console_agree_on_a_take_that_is_being_answered(studio, sandbox):
    def words():
        (row,) = TakesSource().read().takes
        printed = studio.mia("list", "--no-fetch").stdout.split()[0]
        (said,) = (line.partition(":")[0] for line in studio.mia().stdout.splitlines() if f"{take} (" in line)
        return {row.shown, printed, said, studio.listed("--no-fetch")[take]["shown"]}

    agent, take = sandbox.start("sleep", "600"), studio.record()
    studio.wake(env={"CLAUDE_PID": str(agent.pid)})
    assert words() == {"answering"}
    agent.kill()
    agent.wait()
    assert words() == {"unanswered"}
