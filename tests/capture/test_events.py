import fcntl
import json
import os
import stat
import sys

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import clock, hook_failures, jsonl, places
from miadi_tui.hooks import capture
from tests.support.capture import PARENT, PLUGIN, causes, command, recorded_payloads, strict_lines
from tests.support.plugins import hook_commands
from tests.support.redact import DASHES, HEX, Inventor, leaks

FILES = {
    "SessionStart": ("session_starts", ".jsonl"),
    "UserPromptSubmit": ("user_inputs", ".jsonl"),
    "PreToolUse": ("PreToolUse", None),
    "PostToolUse": ("PostToolUse", ".json"),
    "PostToolUseFailure": ("PostToolUseFailure", ".json"),
    "PermissionRequest": ("PermissionRequest", ".json"),
    "Notification": ("Notification", ".jsonl"),
    "SubagentStart": ("SubagentStart", ".json"),
    "SubagentStop": ("SubagentStop", ".jsonl"),
    "PreCompact": ("PreCompact", None),
    "Stop": ("Stop", None),
    "SessionEnd": ("SessionEnd", ".jsonl"),
}


def silent(done):
    return (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("event", FILES)
def test_a_recorded_event_reaches_its_ledger_and_snapshot_unchanged(session, event):
    payload = next(each for each in recorded_payloads() if each["hook_event_name"] == event)
    payload |= {"session_id": session.id, "transcript_path": str(session.transcript)}
    done = session.send(json.dumps(payload, indent=2), event)
    line = json.dumps(payload, separators=(",", ":"), ensure_ascii=False) + "\n"
    stem, suffix = FILES[event]
    assert (session.folder / f"_claude_{stem}.jsonl").read_text() == line
    snapshots = {path.name: path.read_text() for path in session.folder.glob(f"last_claude_{stem}.*")}
    assert snapshots == ({f"last_claude_{stem}{suffix}": line} if suffix else {})
    assert silent(done) or (event == "SessionStart" and "additionalContext" not in done.stdout)
    assert causes() == []


def test_starts_and_replies_have_ledgers_of_their_own(session):
    session.fire("SessionStart", source="startup")
    session.fire("Stop", last_assistant_message="")
    session.fire("Stop", last_assistant_message="Done.")
    assert strict_lines(session.root / "data/session_starts_all.jsonl") == session.log("session_starts")
    assert session.log("AssistantResponse") == session.log("Stop")[1:]
    assert strict_lines(session.folder / "last_claude_AssistantResponse.json") == session.log("Stop")[1:]


def test_event_times_are_kept_outside_the_ledgers(session):
    before = clock.iso()
    session.tool("Bash", command="ls")
    (line,) = strict_lines(session.folder / capture_paths.EVENTS)
    assert before <= line["at"] <= clock.iso()
    assert (line["version"], line["event"], line["id"]) == (1, "PreToolUse", "toolu_1")
    assert "at" not in session.log("PreToolUse")[0]


def test_concurrent_large_hooks_never_glue_or_tear_a_line(session, sandbox):
    for batch in range(5):
        hooks = []
        for number in range(batch * 20, batch * 20 + 20):
            path = sandbox.root / f"payload-{number}"
            path.write_text(
                json.dumps(session.payload("PostToolUse", n=number, tool_response="row " * 50_000))
            )
            with path.open() as payload:
                hooks.append(sandbox.start(*command("PostToolUse"), stdin=payload))
        assert [hook.wait() for hook in hooks] == [0] * 20
    assert sorted(line["n"] for line in session.log("PostToolUse")) == list(range(100))
    assert len(strict_lines(session.folder / "last_claude_PostToolUse.json")) == 1
    assert len(strict_lines(session.folder / capture_paths.EVENTS)) == 100


def test_a_line_torn_by_a_crash_costs_no_other(session):
    session.tool("Bash", command="one")
    with open(capture_paths.event_log(session.folder, "PreToolUse"), "a") as log:
        log.write('{"session_id":"s-1","tool_in')
    session.tool("Bash", command="two")
    kept = jsonl.read(capture_paths.event_log(session.folder, "PreToolUse"))
    assert [line["tool_input"]["command"] for line in kept] == ["one", "two"]


def test_session_end_does_not_wait_for_stuck_locks(session, sandbox):
    session.transcribe({"type": "user"})
    session.fire("SessionEnd", reason="clear")
    locked = [capture_paths.event_log(session.folder, "SessionEnd"), capture_paths.bindings_path()]
    for path in (*locked, session.folder / ".binding.lock", session.folder / ".archive.lock"):
        fcntl.flock(sandbox.cleanup.enter_context(open(path)), fcntl.LOCK_EX)  # noqa: SIM115
    assert silent(session.fire("SessionEnd", reason="other"))
    assert [len(strict_lines(path)) for path in locked] == [2, 2]


@pytest.mark.parametrize(
    "text", ["", "{not json", "[1]", '{"hook_event_name":"Stop"}', '{"session_id":null}']
)
def test_a_bad_payload_writes_nothing_and_is_recorded(session, text):
    assert silent(session.send(text))
    assert not session.root.exists()
    assert len(causes()) == 1


def test_an_unknown_event_is_recorded_and_harmless(session):
    assert silent(session.send(json.dumps(session.payload("../Later"))))
    assert not session.root.exists()
    assert "not an event that is captured" in causes()[0]


@pytest.mark.parametrize("event", FILES)
def test_fields_of_the_wrong_type_do_no_harm(session, event):
    odd = dict.fromkeys(("cwd", "transcript_path", "prompt", "tool_input", "agent_id", "source"), [{"a": 1}])  # noqa: RUF024
    assert session.fire(event, tool_name="Write", **odd).returncode == 0
    assert (len(session.log(FILES[event][0])), causes()) == (1, [])


@pytest.mark.parametrize("session_id", ["../out", "/tmp/out", "..", "a/b", "data", "a\0b", "x" * 300, 7])
def test_a_session_id_cannot_pick_a_path(session, sandbox, session_id):
    session_id = str(sandbox.home / "out") if session_id == "/tmp/out" else session_id
    assert silent(session.fire("Stop", session_id=session_id))
    assert not session.root.exists() and not (sandbox.home / "out").exists()
    assert "session_id" in causes()[0]


def test_a_full_disk_is_recorded_and_leaves_whole_lines(session, sandbox):
    session.tool("Bash", command="ls")
    large = json.dumps(session.payload("PreToolUse", tool_name="Bash", tool_input={"command": "a " * 50_000}))
    assert silent(sandbox.run("sh", "-c", 'ulimit -f 16; "$@"', "sh", *command(), input=large, check=False))
    assert len(session.log("PreToolUse")) == 1
    assert "_claude_PreToolUse.jsonl" in causes()[0]


def test_a_missing_install_is_silent_and_recorded(session):
    assert silent(session.fire("UserPromptSubmit", env={"PATH": "/usr/bin:/bin"}, prompt="hello"))
    assert hook_failures.recent()[0][1] == "launcher"


def modes(root):
    return {stat.S_IMODE(path.stat().st_mode) & 0o777 for path in root.rglob("*")}


def test_files_are_for_their_owner_whatever_the_umask(session):
    before = os.umask(0)
    try:
        session.transcribe({"type": "assistant"})
        session.tool("Write", file_path="a.py", content="x")
        session.fire("Stop")
    finally:
        os.umask(before)
    assert modes(session.root) == {0o600, 0o700}


def test_a_root_shared_with_a_group_stays_shared(session):
    session.root.mkdir()
    session.root.chmod(0o2770)
    session.fire("Stop")
    assert modes(session.root) == {0o660, 0o770}


def test_the_root_is_the_first_variable_set_then_the_shared_folder_then_ours(sandbox, monkeypatch):
    shared = sandbox.root / "shared"
    monkeypatch.setattr(capture_paths, "SHARED_ROOT", str(shared))
    names = ("CLAUDE_SESSIONDATA_ROOT", "MIADI_SESSION_DIR", "MIADI_SESSIONDATA_ROOT", "SESSION_DATA_ROOT")
    os.environ.update({name: f"/{name}" for name in names})
    for name in names:
        assert capture_paths.root() == f"/{name}"
        os.environ[name] = ""
    assert capture_paths.root() == places.state("sessiondata")
    shared.mkdir()
    assert capture_paths.root() == str(shared)


def test_a_reader_with_no_root_set_reads_where_the_hooks_write(session):
    session.fire("SessionStart")
    os.environ["CLAUDE_SESSIONDATA_ROOT"] = "/chosen"
    capture_paths.follow_hooks()
    assert capture_paths.root() == "/chosen"
    del os.environ["CLAUDE_SESSIONDATA_ROOT"]
    capture_paths.follow_hooks()
    assert capture_paths.root() == str(session.root)


def test_the_end_line_is_flushed(session, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor)))
    capture.handle({"hook_event_name": "SessionEnd", "session_id": "s1", "reason": "prompt_input_exit"})
    assert os.stat(capture_paths.bindings_path()) in flushed


def test_no_captured_file_holds_a_secret(session):
    invent = Inventor()
    table = invent.table()
    text = "\n\n".join(sample.text for sample in table)
    session.transcribe(
        {"type": "assistant", "message": {"content": text}}, b"not json " + table[0].text.encode() + b"\n"
    )
    side = session.transcript.with_suffix("") / "tool-results"
    side.mkdir(parents=True)
    (side / "out.txt").write_text(text)
    session.fire("UserPromptSubmit", prompt=text)
    session.tool("Write", file_path="/a/config.py", content=text)
    session.tool("Edit", file_path="/a/config.py", old_string=text, new_string=text)
    session.tool("ExitPlanMode", plan=text)
    session.tool("Agent", "PostToolUse", {"agentId": "a1"}, prompt=text)
    session.fire("SubagentStop", agent_id="a1", last_assistant_message=text)
    written = session.everything()
    assert (session.folder / "tool-results/out.txt").exists()
    assert [sample.kind for sample in table if leaks(sample.secret, written, 8)] == []


def test_a_secret_of_the_agents_environment_is_hidden_even_with_no_name_beside_it(session):
    env = {
        "HUB_TOKEN": Inventor().run(32, HEX),
        "SIGNING_KEY": "/home/ana/keys/2026.pem",
        "DB_PASS": "postgres",
    }
    session.tool("Bash", "PostToolUse", {"stdout": " ".join(env.values())}, env, command="printenv")
    assert (
        session.log("PostToolUse")[0]["tool_response"]["stdout"]
        == "[redacted] /home/ana/keys/2026.pem postgres"
    )


def test_redaction_leaves_each_line_valid_json(session):
    fields = {
        "input_tokens": 12345678,
        "said": f'PuTTY-User-Key-File-3: "x"\n{DASHES}BEGIN PRIVATE KEY{DASHES}',
    }
    session.fire("Notification", **fields, odd="\ud83d \u2028")
    assert session.log("Notification")[0].items() >= {**fields, "odd": "\ud83d \u2028"}.items()


def test_a_dialog_is_captured_before_it_is_offered_to_the_console():
    assert [argv[-1] for argv in hook_commands(PLUGIN, "PermissionRequest")] == ["capture", "approval"]


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"])
def test_frequent_hooks_load_only_light_standard_modules(session, sandbox, event):
    session.fire("SessionEnd")
    session.transcribe({"type": "assistant"})
    payload = session.payload(event, tool_name="Bash", tool_input={"command": "git add a --token abcdefgh1"})
    argv = (*PARENT, sys.executable, "-X", "importtime", "-m", "miadi_tui", "hook", "capture")
    report = sandbox.run(*argv, input=json.dumps(payload)).stderr
    loaded = {
        line.rpartition("|")[2].strip().partition(".")[0]
        for line in report.partition("miadi_tui")[2].split("\n")
    }
    assert loaded - {"", "miadi_tui"} <= sys.stdlib_module_names
    assert not loaded & {"typing", "pathlib", "subprocess", "tomllib"}
