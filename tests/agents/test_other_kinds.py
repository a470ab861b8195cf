"""Pi, Codex and Gemini, against what the real ones wrote and showed."""

import json

import pytest

from miadi_tui.backends.agents import capture_paths, command_words, registry
from miadi_tui.backends.agents.hooked import reports, transcript_form
from miadi_tui.backends.agents.typed_text import STYLE
from miadi_tui.backends.platform import hook_failures, jsonl, tmux_screen
from miadi_tui.backends.terminals import prompting, source
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.terminals import agent_row
from tests.support import terminals as lab
from tests.support.recorded_agents import Recording, Replay

EACH = pytest.mark.parametrize("name", ["pi", "codex", "gemini"])
COMMAND = "touch made-on-request"
PROMPT = {"pi": "agent_start", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
STOP = {"pi": "agent_settled", "codex": "Stop", "gemini": "AfterAgent"}
FIRST_ENDING = {"pi": "apple it is", "codex": "task_complete", "gemini": "apple it is"}


def lines():
    return jsonl.read(capture_paths.bindings_path())


@EACH
def test_its_conversation_has_the_users_words_and_none_of_its_own_notes(sandbox, name):
    recording = Recording(sandbox, name)
    kind, path = recording.kind, str(recording.path)
    assert list(kind.transcripts(kind.config())) == [(recording.session_id, path)]
    assert kind.transcript(recording.session_id, "") == path
    assert kind.started_in(path) == str(recording.garden)
    said = [(each.role, each.command or each.text) for each in kind.conversation(path)]
    assert said[:3] == [("person", "say apple"), ("agent", "apple it is."), ("person", "please fail")]
    assert said[-3:] == [("person", "please run"), ("tool_input", COMMAND), ("agent", "So it is.")]
    assert (kind.last_exchange(path).prompt, kind.last_exchange(path).reply) == ("please run", "So it is.")
    assert (kind.last_turn(path).outcome, kind.last_turn(path).title) == ("done", "say apple")
    assert kind.gauge(path).tokens in (20_000, 20_005)


@EACH
def test_a_long_conversation_read_backwards_loses_and_repeats_nothing(sandbox, name, monkeypatch):
    monkeypatch.setattr(transcript_form, "_TAILS", (150,))
    recording = Recording(sandbox, name)
    recording.up_to("no credit")
    kind, path = recording.kind, str(recording.path)
    assert list(kind.backwards(path)) == list(kind.conversation(path))[::-1]


@pytest.mark.parametrize("later", ["-1-", "-9-", "0-"])
def test_the_empty_file_that_a_resumed_gemini_leaves_is_not_its_transcript(sandbox, later):
    recording = Recording(sandbox, "gemini")
    start, _, end = str(recording.path).rpartition("-")
    jsonl.append(stub := f"{start}{later}{end}", recording.records[0])
    kind, wanted = recording.kind, (recording.session_id, str(recording.path))
    assert kind.transcript(recording.session_id, "", recorded=stub) == wanted[1]
    assert list(kind.transcripts(kind.config())) == [wanted]


@pytest.mark.parametrize("gone_at", ["BeforeAgent", "AfterAgent"])
def test_a_transcript_that_another_gemini_deleted_is_whole_again_after_the_next_hook(sandbox, gone_at):
    recording = Recording(sandbox, "gemini")
    replay = Replay(recording, "lab")
    recording.up_to(FIRST_ENDING["gemini"])
    opening, *_, prompt, updated, reply = jsonl.read(recording.path)
    for event, records in {"BeforeAgent": [], "AfterAgent": [prompt, updated, reply]}.items():
        if event == gone_at:
            recording.path.unlink()
        elif event == "BeforeAgent":
            recording.write(1)
        for record in records:
            jsonl.append(recording.path, record)
        replay.hook(recording.payload(event))
    first, *rest = jsonl.read(recording.path)
    assert (first["sessionId"], rest) == (opening["sessionId"], [prompt, updated, reply])
    assert first.keys() == opening.keys() - {"timestamp"}
    assert (replay.terminal.turn.title, replay.terminal.turn.last_message) == ("say apple", "apple it is.")


def test_a_gemini_transcript_in_a_format_that_we_do_not_know_is_left_as_it_is(sandbox):
    recording = Recording(sandbox, "gemini")
    recording.path.write_text(unknown := '{"conversation": "v2"}\n')
    Replay(recording, "lab").hook(recording.payload("BeforeAgent"))
    assert recording.path.read_text() == unknown


def test_a_branch_that_pi_has_left_is_not_shown(sandbox):
    recording = Recording(sandbox, "pi")
    parent = next(each["id"] for each in recording.records if "apple it is" in json.dumps(each))
    message = {"role": "user", "content": "instead"}
    jsonl.append(recording.path, {"type": "message", "id": "new", "parentId": parent, "message": message})
    said = recording.kind.conversation(str(recording.path))
    assert [each.text for each in said] == ["say apple", "apple it is.", "instead"]


@EACH
def test_its_input_box_is_told_from_a_dialog(sandbox, name):
    recording = Recording(sandbox, name)
    box = recording.kind.input_box
    read = {
        scene: box.read(tmux_screen.Screen(each["styled"], each["x"], each["y"], True))
        for scene, each in recording.screens.items()
    }
    assert read["empty"].empty and not read["typed"].empty
    assert box.shows(read["typed"], "two\nlines") and not box.shows(read["typed"], "lines")
    assert read["dialog"] is None or not read["dialog"].empty


@EACH
def test_a_turn_ends_in_done_or_error_with_no_console_running(sandbox, name):
    recording = Recording(sandbox, name)
    replay = Replay(recording, "lab")
    recording.up_to("say apple")
    replay.hook(recording.payload(PROMPT[name]))
    assert (replay.terminal.agent, replay.terminal.state) == (name, "busy")
    recording.up_to(FIRST_ENDING[name])
    replay.hook(recording.payload(STOP[name]))
    found = replay.terminal
    assert (found.session_id, found.unseen, found.turn.last_message) == (
        recording.session_id,
        "done",
        "apple it is.",
    )
    replay.hook(recording.payload(PROMPT[name]))
    recording.up_to("no credit")
    if name != "codex":  # which calls no hook for a failure
        replay.hook(recording.payload(STOP[name]))
    assert (replay.terminal.unseen, replay.terminal.turn.last_message) == ("error", "The mock has no credit")
    (line,) = lines()
    assert (line["agent"], line["pid"], line["tmux"]["pane_id"]) == (name, found.pid, replay.pane)
    assert list(sandbox.home.glob("sessiondata/*")) == [sandbox.home / "sessiondata/data"]
    assert hook_failures.recent() == []


@pytest.mark.parametrize(("name", "event"), [("codex", "PermissionRequest"), ("gemini", "Notification")])
def test_a_request_is_listed_with_its_command_until_its_pane_moves_on(sandbox, name, event):
    recording = Recording(sandbox, name)
    replay = Replay(recording, "lab")
    recording.up_to(COMMAND)
    replay.hook(recording.payload(event))
    replay.title(recording.screens["dialog"]["title"])
    (need,) = source.TerminalsSource().read().needs
    assert need.why == "permission" and COMMAND in agent_row.row(need.item).text
    replay.title(recording.screens["busy"]["title"])
    assert (replay.terminal.state, replay.terminal.asks) == ("busy", "")


def test_codexs_daemon_binds_the_pane_whose_title_names_the_session_and_never_its_own(sandbox):
    recording = Recording(sandbox, "codex")
    first, second = Replay(recording, "first"), Replay(recording, "second")
    first.hook(recording.payload("UserPromptSubmit"), daemon=True)
    assert lines() == []
    second.title(recording.screens["empty"]["title"])
    first.hook(recording.payload("UserPromptSubmit"), daemon=True)
    assert [line["tmux"]["pane_id"] for line in lines()] == [second.pane]
    assert (first.terminal.session_id, second.terminal.session_id) == ("", recording.session_id)


def test_a_resumed_codex_is_bound_before_any_hook_runs_and_its_exit_is_no_loss(sandbox):
    recording = Recording(sandbox, "codex")
    replay = Replay(recording, "lab")
    replay.title(recording.screens["empty"]["title"])
    found = replay.terminal
    assert (found.state, lines()) == ("idle", [])
    source.witness()
    source.witness()
    assert [(line["session_id"], line["cwd"]) for line in lines()] == [
        (found.session_id, str(recording.garden))
    ]
    lab.type_in(sandbox, replay.pane, "exit", enter=True)
    lab.gone(found.pid)
    assert replay.terminal.state == "exited"


def test_an_exit_that_gemini_tells_three_times_ends_its_run_once(sandbox):
    recording = Recording(sandbox, "gemini")
    replay = Replay(recording, "lab")
    for event in ("SessionStart", *["SessionEnd"] * 3):
        replay.hook(recording.payload(event, reason="exit"))
    assert [line["event"] for line in lines()] == ["session.start", "session.end"]


def test_one_that_is_run_as_a_tool_takes_no_pane(sandbox):
    recording = Recording(sandbox, "gemini")
    replay = Replay(recording, "lab")
    (recording.garden / "payload").write_text(json.dumps(recording.payload("SessionStart")))
    script = "cat payload | env MIADI_HOOK_AGENT=gemini miadi-console hook agent; echo ran$?"
    sandbox.tmux("send-keys", "-t", replay.pane, "exit", "Enter")
    lab.gone(replay.pid)
    sandbox.tmux("send-keys", "-t", replay.pane, f"echo '{script}' | gemini", "Enter")
    wait_for(lambda: "ran0" in lab.screen(sandbox, replay.pane))
    assert (lines(), hook_failures.recent()) == ([], [])


def test_a_secret_on_pis_command_line_or_in_its_dialog_is_not_stored(sandbox):
    recording, key = Recording(sandbox, "pi"), "sk-ant-api03-" + "Zq8xW2vT" * 6
    payload = recording.payload("ui_prompt_start", argv=["pi", "--api-key", key], title=f"Use {key}?")
    Replay(recording, "lab").hook(payload)
    (report,) = reports.live("pi")
    assert report.status == "waiting" and key not in f"{report} {lines()}"


def test_with_no_hook_two_in_one_folder_get_no_session_rather_than_each_others(sandbox):
    recording = Recording(sandbox, "pi")
    first = Replay(recording, "first")
    recording.up_to("apple it is")
    assert (first.terminal.state, first.terminal.session_id) == ("idle", recording.session_id)
    second = Replay(recording, "second")
    for found in (first.terminal, second.terminal):
        assert (found.state, found.session_id) == ("unknown", "")
        assert "setup agents" in found.evidence and prompting.unwritable(found)


@EACH
@pytest.mark.parametrize("changed", ["its first record", "the rest"])
def test_a_transcript_that_we_cannot_read_shows_as_unknown_with_the_reason(sandbox, name, changed):
    recording = Recording(sandbox, name)
    replay = Replay(recording, "lab")
    replay.hook(recording.payload(STOP[name]))
    first, strange = recording.records[0], {"kind": "new", "body": "a reply"}
    recording.records = (
        [first, strange] if changed == "the rest" else [first | {"version": 4, "type": "x", "sessionId": 1}]
    )
    recording.write(2)
    assert replay.terminal.state == "unknown"
    assert "format that this release does not read" in replay.terminal.evidence


def test_a_damaged_report_shows_as_unknown_until_the_next_hook(sandbox):
    recording = Recording(sandbox, "pi")
    replay = Replay(recording, "lab")
    replay.hook(recording.payload("session_start"))
    next(sandbox.home.glob(".local/state/*/agents/pi/*.json")).write_text("{")
    assert replay.terminal.state == "unknown" and "damaged" in replay.terminal.evidence
    replay.hook(recording.payload("agent_settled"))
    assert replay.terminal.state == "idle"


@pytest.mark.parametrize(
    ("launch", "resume"),
    [
        ("pi -a hello -t read,bash -r --plan -n river", "-a -t read,bash --plan --session ID"),
        ("codex -c a=1 -p work --search hello -i a.png b.png", "resume ID -c a=1 -p work --search"),
        ("codex resume --last -m big -C elsewhere", "resume ID -m big"),
        ("gemini -s hello -i first --resume latest -m flash", "-s -m flash --resume ID"),
        ("hermes -p work chat -v -q hello", "-p work chat -v --resume ID"),
    ],
)
def test_each_repeats_its_own_flags_and_no_prompt(launch, resume):
    name, *arguments = launch.split()
    kind = registry.named(name)
    kept = [word for option in command_words.options_in(arguments, kind.flags) for word in option]
    assert " ".join(kind.resume_arguments("ID", kept)) == resume


def test_a_permission_given_up_since_the_launch_does_not_come_back(sandbox):
    gemini, codex = Recording(sandbox, "gemini"), Recording(sandbox, "codex")
    shown = STYLE.sub("", gemini.screens["empty"]["styled"])
    assert gemini.kind.present_options([("--yolo",)], shown, "") == [("--approval-mode", "default")]
    assert gemini.kind.mode_shown(shown.replace("Shift+Tab to accept edits", "YOLO Ctrl+Y")) == "yolo"
    assert codex.kind.last_options([("--yolo",), ("--search",)], str(codex.path), 0, "") == [("--search",)]


@EACH
def test_search_finds_what_it_said(sandbox, name):
    Recording(sandbox, name)
    hits = json.loads(sandbox.run("miadi-console", "search", "--json", "apple").stdout)
    assert sorted(hit["excerpt"] for hit in hits) == ["apple it is.", "say apple"]
