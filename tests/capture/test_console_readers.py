import json
import os
import time

import pytest

from miadi_tui.backends.agents import capture_paths, registry
from miadi_tui.backends.agents.claude import capture_health
from miadi_tui.backends.capture import events, session_timeline, token_usage
from miadi_tui.backends.platform import files, jsonl, places
from tests.support import RECORDINGS
from tests.support.capture import recorded_payloads, reply

SESSION = "d65dd8d4-8d19-4fcd-b54c-6a4eadd51965"
KINDS = "start prompt tool reply subagent subagent reply notice".split()  # noqa: SIM905


def replay():
    folder = capture_paths.session_folder(SESSION)
    for payload in recorded_payloads():
        if payload["session_id"] == SESSION and payload["hook_event_name"] in events.LOGS:
            events.write(folder, payload)
    return folder


def test_the_timeline_has_prompts_tools_replies_and_subagents_with_times():
    before = time.time() - 1
    replay()
    moments = session_timeline.timeline(SESSION)
    assert [moment.kind for moment in moments][:8] == KINDS
    assert moments[2][1:] == ("tool", "Read", "/home/user/project/garden.md")
    assert all(moment.at > before for moment in moments)
    assert session_timeline.timeline(SESSION, most=1) == moments[-1:]


def test_a_kit_capture_is_read_through_glued_blank_and_half_written_lines():
    def line(event, turn, **fields):
        return json.dumps({"hook_event_name": event, "prompt_id": turn, **fields})

    folder = capture_paths.session_folder("kit")
    prompts = line("UserPromptSubmit", "1", prompt="Sow") + line("UserPromptSubmit", "2", prompt="Water")
    files.write(capture_paths.event_log(folder, "user_inputs"), f'{prompts}\n\n{{"prompt":"ha')
    files.write(
        capture_paths.event_log(folder, "Stop"),
        "\n" + line("Stop", "1", last_assistant_message="Sown") + "\n",
    )
    assert [(moment.at, moment.text) for moment in session_timeline.timeline("kit")] == [
        (None, "Sow"),
        (None, "Sown"),
        (None, "Water"),
    ]


def test_only_the_tail_of_a_huge_capture_is_read():
    path = os.path.join(capture_paths.session_folder("huge"), capture_paths.EVENTS)
    files.write(path, b"")
    os.truncate(path, 1 << 36)  # sparse
    events.write(os.path.dirname(path), {"hook_event_name": "UserPromptSubmit", "prompt": "long " * 500})
    (moment,) = session_timeline.timeline("huge")
    assert (len(moment.text), moment.text[-1]) == (300, "…")


def test_an_unknown_or_odd_session_has_no_history():
    for session_id in ("absent", "../x", ""):
        assert (
            session_timeline.timeline(session_id),
            session_timeline.names(session_id),
            token_usage.tokens(session_id),
        ) == (
            [],
            [],
            None,
        )


def test_names_include_those_that_no_line_saw():
    name = {"name": "river", "source": "user", "since": 5000, "former": [{"name": "app-3f", "until": 5000}]}
    for line in ({"name": None}, {"name": name}, {"name": name | {"source": "last-known"}}):
        jsonl.append(os.path.join(capture_paths.session_folder("s"), capture_paths.BINDINGS), line)
    assert session_timeline.names("s") == [("app-3f", None, ""), ("river", 5, "user")]


def test_tokens_count_each_message_once_and_include_what_is_not_archived_yet(session):
    first = {"input_tokens": 10, "cache_read_input_tokens": 100}
    session.transcribe(
        reply("a", 1, **first, output_tokens=1),
        {"type": "api-request-blob", "message": reply("a", 9, **first)["message"]},
    )
    session.fire("Stop")
    session.transcribe(
        reply("b", 1, **first, output_tokens=5), reply("c", 2, input_tokens=7, cache_creation_input_tokens=3)
    )
    expected = token_usage.Tokens(17, 5, 100, 3, 10, "sample", True)
    assert token_usage.tokens(session.id) == expected
    session.fire("Stop")
    session.transcript.unlink()
    assert token_usage.tokens(session.id) == expected


@pytest.mark.parametrize("counted", [False, True])
def test_tokens_show_the_subagents_part_and_count_no_reply_twice(session, counted):
    talk = [reply("a", number, input_tokens=1 + number % 2) for number in range(50)]
    inline = {**reply("old", 50, input_tokens=100), "isSidechain": True}
    session.transcribe(*talk, inline, *talk[:-1])
    subagent = session.transcript.with_suffix("") / "subagents/agent-a.jsonl"
    for record in (talk[0], reply("new", 51, input_tokens=1000)):
        jsonl.append(subagent, record)
    if counted:
        session.fire("Stop")
        session.transcript.unlink()
        subagent.unlink()
    used = token_usage.tokens(session.id, str(session.transcript))
    assert (used.input, used.subagents[0], used.context, used.whole) == (1175, 1100, 2, True)


def test_tokens_of_a_long_transcript_without_a_count_say_that_they_are_partial(session):
    session.transcribe((RECORDINGS / "transcript.jsonl").read_bytes() * 30)
    assert token_usage.tokens(session.id, str(session.transcript)).whole is False


def test_a_root_that_tide_would_not_find_is_reported(sandbox, monkeypatch):
    monkeypatch.setattr(capture_paths, "SHARED_ROOT", str(sandbox.root / "absent"))
    sandbox.program("tide", "true")
    assert registry.problems() == []
    del os.environ["CLAUDE_SESSIONDATA_ROOT"]
    assert "Set CLAUDE_SESSIONDATA_ROOT" in registry.problems()[0].fix


def handlers(*commands):
    return [{"matcher": "", "hooks": [{"type": "command", "command": command} for command in commands]}]


def test_the_kits_capture_is_reported_with_its_fix_and_can_be_taken_out():
    assert registry.problems() == []
    kit = "bash /opt/binscripts/hooks/claude_hooks/stop_hook.sh"
    enabled = {"miadi-session-observability@miadi-orchestration-kit": True, capture_health.OURS: True}
    content = {
        "hooks": {"Stop": handlers(kit, "say done"), "SessionEnd": handlers(kit)},
        "enabledPlugins": enabled,
    }
    kit_alone = content | {"enabledPlugins": enabled | {capture_health.OURS: False}}
    files.write(places.claude_config("settings.json"), json.dumps(kit_alone))
    assert registry.problems() == []
    files.write(places.claude_config("settings.json"), json.dumps(content))
    plugin, wired = registry.problems()
    assert "@miadi-orchestration-kit" in plugin.cause and "setup plugins --switch" in plugin.fix
    assert ("twice" in wired.cause, "miadi-console setup" in wired.fix) == (True, True)
    assert [(hook.event, hook.command) for hook in capture_health.kit_hooks()] == [
        ("Stop", kit),
        ("SessionEnd", kit),
    ]
    assert capture_health.without_kit_hooks(content) == {
        "hooks": {"Stop": handlers("say done")},
        "enabledPlugins": enabled,
    }
    assert capture_health.without_kit_hooks({"hooks": {"Stop": handlers(kit)}, "model": "x"}) == {
        "model": "x"
    }
