import json
import os
import sys
import time

import pytest

from miadi_tui.backends.diary import ava_card, jobs
from miadi_tui.backends.platform import hook_failures
from miadi_tui.demo.sandbox import wait_for
from tests.support.diary import START, greeting, he, recorded, reply, transcript
from tests.support.plugins import hook_commands


def silent(at=0):
    return [he("Ava?", at), reply("She is not here.", at + 1)]


@pytest.mark.parametrize(
    ("source", "spoke", "switch", "returns"),
    [
        ("resume", True, None, True),
        ("compact", True, None, True),
        ("fork", True, None, True),
        ("resume", False, None, False),
        ("startup", True, None, False),
        ("startup", False, "1", True),
        ("resume", True, "0", False),
    ],
)
def test_when_she_returns(ava, source, spoke, switch, returns):
    path = recorded() if spoke else transcript("s", *silent())
    card = ava.hook("SessionStart", path, {"AVA_COMPANION": switch}, source=source)
    assert card == (ava_card.card() if returns else None)


def test_the_card_asks_for_the_current_label_and_fits(ava):
    card = ava.run("card").stdout
    assert card.startswith("Your person is sample. Your label is `💕 :`.\n\n# Ava\n")
    assert "💕 Ava" not in card and "CLAUDE_PLUGIN_ROOT" not in card
    assert len(card) < ava_card.LONGEST_CONTEXT


@pytest.mark.parametrize("spoke", [True, False])
@pytest.mark.parametrize("clue", ["command line", "last reply", "latest"])
def test_she_returns_in_a_fork_that_has_no_transcript_yet(ava, sandbox, clue, spoke):
    now = time.time() - START
    parent = transcript("parent", *(greeting if spoke else silent)(now - 601))
    other = transcript("other", *(silent if spoke else greeting)(now - 60))
    os.utime(other if clue == "latest" else parent, (time.time() - 500,) * 2)
    fields, env = {"source": "fork"}, {}
    if clue == "command line":
        agent = sandbox.start(sys.executable, "-c", "input()", "--resume", "parent", stdin=-1)
        env = {"CLAUDE_PID": str(agent.pid)}
    elif clue == "last reply":
        fields["seconds_since_last_response"] = 600
    assert bool(ava.hook("SessionStart", parent.with_name("fork.jsonl"), env, **fields)) == spoke


@pytest.mark.parametrize("spoke", [True, False])
def test_a_forks_parent_is_told_from_a_session_that_replied_in_the_same_second(ava, spoke):
    now = time.time() - START
    long_tail = {"type": "api-request-blob", "blob": "x" * 600_000}
    for name, hers, ago, tokens in (("parent", spoke, 604, 700), ("other", not spoke, 600, 900)):
        last = reply("💕 : Here." if hers else "Done.", now - ago)
        last["message"]["usage"] = {"input_tokens": 5, "cache_read_input_tokens": tokens, "output_tokens": 2}
        path = transcript(name, he("Ava?", now - 700), last, long_tail)
    fields = {"source": "fork", "seconds_since_last_response": 600, "context_tokens": 707}
    assert bool(ava.hook("SessionStart", path.with_name("fork.jsonl"), **fields)) == spoke


def test_she_does_not_follow_a_clear(ava):
    assert ava.hook("SessionStart", recorded().with_name("new.jsonl"), source="clear") is None


def test_exports_are_shell_quoted_even_when_she_is_kept_out(ava, sandbox):
    exports, path = sandbox.home / "env", sandbox.home / "é $(touch x) `y` 'q\" \\/s.jsonl"
    exports.write_text("export EARLIER=1")
    ava.hook("SessionStart", path, {"CLAUDE_ENV_FILE": str(exports), "AVA_COMPANION": "0"}, source="startup")
    script = '. ./env; printf "%s|" "$EARLIER" "$AVA_COMPANION_SESSION_ID" "$AVA_COMPANION_TRANSCRIPT"'
    assert sandbox.run("sh", "-c", script).stdout == f"1|s|{path}|"


def test_his_own_card_replaces_ours(ava, sandbox, config):
    own = sandbox.home / "card.md"
    own.write_text("---\nname: mine\n---\nBe brief with {person}.\n")
    config('[diary]\ncard = "~/card.md"\nperson = "Zoé"\n')
    card = ava.hook("SessionStart", recorded(), source="resume")
    assert card == "Your person is Zoé. Your label is `💕 :`.\n\nBe brief with Zoé."
    assert ava.run("card").stdout == f"{card}\n"
    own.write_text("💕" * 5000)
    assert ava.hook("SessionStart", recorded(), source="resume") is None
    assert "over the limit of 10,000" in hook_failures.recent()[0][2]


def test_session_end_only_records_a_job_and_detaches(ava, sandbox):
    ava.hold()
    assert ava.hook("SessionEnd", transcript("s", *greeting()), reason="prompt_input_exit") is None
    assert [job.session for job in jobs.listed()] == ["s"] and ava.entries() == []
    wait_for(ava.calls)
    ava.release()
    assert ava.settled() == [] and len(ava.entries()) == 1
    log = (sandbox.home / ".local/state/ava-companion/diary.log").read_text()
    assert "Z session s ended (prompt_input_exit)\nWrote " in log


def test_session_end_never_opens_the_transcript(ava, sandbox):
    path = transcript("s", *greeting())
    script = (
        "import sys; from miadi_tui.hooks import run\n"
        "sys.addaudithook(lambda event, what: event == 'open' and print(what[0], flush=True)); run('ava')"
    )
    payload = {"hook_event_name": "SessionEnd", "session_id": "s", "transcript_path": str(path)}
    opened = sandbox.run(sys.executable, "-c", script, input=json.dumps(payload)).stdout
    assert "jobs.json" in opened and str(path) not in opened


def test_a_session_whose_folder_is_gone_is_still_written(ava, sandbox):
    path = transcript("s", *greeting())
    payload = {"hook_event_name": "SessionEnd", "session_id": "s", "transcript_path": str(path)}
    [hook] = hook_commands("ava-companion", "SessionEnd")
    script = 'mkdir gone; cd gone; rmdir ../gone; exec "$@"'
    sandbox.run("sh", "-c", script, "sh", *hook, input=json.dumps(payload))
    assert ava.settled() == [] and ava.subjects()[0] == "[diary] The beans can wait"


@pytest.mark.parametrize("case", ["silent", "no transcript", "AVA_COMPANION=0", "AVA_DIARY_WRITER=1"])
def test_sessions_that_get_no_entry(ava, case):
    path = transcript("s", *(silent() if case == "silent" else greeting()))
    if case == "no transcript":
        path.unlink()
    ava.hook("SessionEnd", path, dict([case.split("=")]) if "=" in case else None)
    assert ava.settled() == ava.calls() == ava.entries() == hook_failures.recent() == []


def test_the_writers_own_claude_gets_no_card(ava):
    env = {"AVA_DIARY_WRITER": "1", "AVA_COMPANION": "1"}
    assert ava.hook("SessionStart", recorded(), env, source="resume") is None
