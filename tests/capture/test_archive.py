import fcntl
import os

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture import archive, sweep, transcript_copy
from miadi_tui.backends.capture.session_folder import SessionFolder
from miadi_tui.backends.platform import files, jsonl
from miadi_tui.demo.sandbox import wait_for
from tests.support import RECORDINGS
from tests.support.capture import Session, causes, reply, said, strict_lines
from tests.support.redact import DASHES, Inventor

RECORDED = (RECORDINGS / "transcript.jsonl").read_bytes()


def copy(session):
    path = session.folder / capture_paths.ARCHIVE
    return path.read_bytes() if path.exists() else None


def update(session):
    archive.archive(SessionFolder(str(session.folder)), str(session.transcript))


def test_stop_archives_the_transcript_and_its_replies(session):
    session.transcribe(RECORDED)
    session.fire("Stop")
    assert copy(session) == RECORDED
    assert (session.folder / f".{capture_paths.ARCHIVE}.offset").read_text().split() == [
        str(len(RECORDED))
    ] * 2
    replies = [record for record in jsonl.parse(RECORDED) if record["type"] == "assistant"]
    assert strict_lines(session.folder / capture_paths.RESPONSES) == replies


def test_only_new_bytes_are_read(session):
    session.transcribe(reply("first"))
    session.fire("Stop")
    session.transcript.write_bytes(jsonl.encode(reply("FIRST")))  # the same length: a reread would show
    session.transcribe(reply("second", 2))
    session.fire("Stop")
    for name in (capture_paths.ARCHIVE, capture_paths.RESPONSES):
        assert strict_lines(session.folder / name) == [reply("first"), reply("second", 2)]


def test_a_half_written_line_waits_for_its_end(session):
    line = jsonl.encode(said(f"use {Inventor().token()}"))
    session.transcribe(reply("one"), line[:50])
    update(session)
    assert copy(session) == jsonl.encode(reply("one"))
    session.transcribe(line[50:])
    update(session)
    assert strict_lines(session.folder / capture_paths.ARCHIVE)[1] == said("use [redacted]")


def test_a_key_header_and_a_distant_footer_take_no_lines(session):
    middle = [reply(f"line {number}") for number in range(50)]
    session.transcribe(
        said(f"{DASHES}BEGIN PRIVATE KEY{DASHES}"), *middle, said(f"{DASHES}END PRIVATE KEY{DASHES}")
    )
    update(session)
    assert copy(session) == session.transcript.read_bytes()


@pytest.mark.parametrize(
    "damage", ["source shrank", "mid-line", "copy grew", "offset garbled", "copy is a link"]
)
def test_a_copy_that_cannot_be_trusted_starts_over(session, sandbox, damage):
    session.transcribe(reply("one"), reply("two"))
    update(session)
    path, elsewhere = session.folder / capture_paths.ARCHIVE, sandbox.root / "elsewhere"
    elsewhere.write_bytes(before := path.read_bytes())
    match damage:
        case "source shrank":
            session.transcript.write_bytes(b"{}\n")
        case "mid-line":
            session.transcript.write_bytes(jsonl.encode(reply("long " * 100)))
        case "copy grew":
            path.write_bytes(before + b'{"half')
        case "offset garbled":
            (session.folder / f".{capture_paths.ARCHIVE}.offset").write_text("12")
        case "copy is a link":
            path.unlink()
            path.symlink_to(elsewhere)
    session.transcribe(reply("three"))
    update(session)
    assert (copy(session), elsewhere.read_bytes()) == (session.transcript.read_bytes(), before)
    kept_aside = [each.read_bytes() for each in session.folder.glob("*~*")]
    assert kept_aside == [before] * (damage in ("source shrank", "mid-line"))


def test_an_older_whole_copy_is_adopted_and_redacted(session):
    session.transcribe(reply("one"))
    files.write(session.folder / capture_paths.ARCHIVE, b'{"kept":"DB_PASS=abc"}\n')
    update(session)
    session.transcribe(reply("two"))
    update(session)
    assert strict_lines(session.folder / capture_paths.ARCHIVE) == [
        {"kept": "DB_PASS=[redacted]"},
        reply("two"),
    ]


@pytest.mark.parametrize("fatal", range(1, 9))
def test_dying_at_any_write_loses_and_doubles_nothing(session, monkeypatch, fatal):
    session.transcribe(RECORDED)
    monkeypatch.setattr(transcript_copy, "_STEP", 20_000)
    write_all, writes = files.write_all, []

    def dying(descriptor, data):
        writes.append(data)
        write_all(descriptor, data[: len(data) // 2] if len(writes) == fatal else data)
        if len(writes) == fatal:
            raise KeyboardInterrupt  # like SIGKILL, nothing takes the half back

    monkeypatch.setattr(files, "write_all", dying)
    with pytest.raises(KeyboardInterrupt):
        update(session)
    update(session)
    assert copy(session) == RECORDED


def test_side_files_are_archived_and_recopied_when_newer(session, sandbox):
    side = session.transcript.with_suffix("")
    session.transcribe(reply("one"))
    files.write(side / "subagents/agent-a1.jsonl", jsonl.encode(reply("sub")))
    files.write(side / "subagents/agent-a1.meta.json", '{"agentType": "Explore"}')
    files.write(side / "tool-results/picture.png", picture := bytes(range(256)))
    files.write(note := side / "tool-results/note.txt", "first")
    (side / "link.txt").symlink_to(sandbox.tmux_conf)
    session.fire("SubagentStop")
    note.write_text("second")
    os.utime(note, (0, note.stat().st_mtime + 5))
    session.fire("SessionEnd")
    assert strict_lines(session.folder / "agents/a1.transcript.jsonl") == [reply("sub")]
    assert (session.folder / "agents/a1.meta.json").read_text() == '{"agentType": "Explore"}'
    assert (session.folder / "tool-results/picture.png").read_bytes() == picture
    assert (session.folder / "tool-results/note.txt").read_text() == "second"
    assert (not (session.folder / "link.txt").exists(), causes()) == (True, [])


def test_a_large_backlog_is_archived_after_the_hook_returns(session):
    session.transcribe(RECORDED * 20)
    session.fire("SessionEnd")
    wait_for(lambda: copy(session) == RECORDED * 20)


def test_a_hook_does_not_wait_for_another_archiver(session):
    session.transcribe(reply("one"))
    with open(files.open_file(session.folder / ".archive.lock", os.O_RDWR)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        session.fire("Stop")
        assert copy(session) is None
    wait_for(lambda: copy(session) == session.transcript.read_bytes())


def test_a_start_sweeps_up_captured_sessions_that_were_killed(session, sandbox):
    killed, uncaptured = Session(sandbox, "killed"), Session(sandbox, "never-captured")
    killed.tool("Bash", command="ls")
    for each in (killed, uncaptured):
        each.transcribe(reply("last words"))
    session.fire("SessionStart")
    wait_for(lambda: copy(killed) == killed.transcript.read_bytes())
    assert not uncaptured.folder.exists()


def swept(session):
    sweep.sweep(str(session.root), str(session.transcript.parent.parent))


def test_a_sweep_visits_only_the_sessions_that_are_open(session, sandbox, monkeypatch):
    unmarked, ended = Session(sandbox, "unmarked"), Session(sandbox, "ended")
    unmarked.folder.mkdir(parents=True)
    for each in (session, unmarked, ended):
        each.transcribe(reply("last words"))
    session.tool("Bash", command="ls")
    ended.fire("SessionEnd")
    swept(session)
    assert copy(unmarked) == unmarked.transcript.read_bytes()
    visited = []
    monkeypatch.setattr(archive, "archive", lambda folder, _: visited.append(folder.path))
    swept(session)
    monkeypatch.setattr(sweep, "QUIET_SECONDS", -1)
    swept(session)
    swept(session)
    assert visited == [str(session.folder)] * 2


def test_a_sweep_removes_the_temporary_files_of_dead_writers_only(session, sandbox):
    session.tool("Bash", command="ls")
    swept(session)
    dead = sandbox.run("sh", "-c", "echo $$").stdout.strip()
    left = [place / f".a.json.{dead}.7f.tmp" for place in (session.folder / "agents", session.root / "data")]
    kept = [session.folder / f".a.json.{os.getpid()}.7f.tmp", session.folder / "proposed/.notes.tmp"]
    for path in (*left, *kept):
        files.write(path, "half")
    swept(session)
    assert [path for path in (*left, *kept) if path.exists()] == kept


@pytest.mark.parametrize("apart", [False, True], ids=["one hook", "two hooks"])
def test_a_result_is_judged_with_the_command_in_an_earlier_record(session, apart):
    def call(name, command):
        block = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
        return {"type": "assistant", "message": {"content": [block]}}

    def result(name, output):
        block = {"type": "tool_result", "tool_use_id": name, "content": output}
        return said([block]) | {"toolUseResult": {"stdout": output}}

    word = Inventor().run(40, "0123456789abcdef")
    calls = call("a", "printenv RELAY_API_KEY"), call("b", "git rev-parse HEAD")
    session.transcribe(*calls, reply("long " * 30_000), said("<bash-input>pass show mail</bash-input>"))
    if apart:
        update(session)
    printed = "<bash-stdout>{}</bash-stdout><bash-stderr></bash-stderr>"
    session.transcribe(said(printed.format("marmalade")), result("b", word), result("a", word))
    update(session)
    assert strict_lines(session.folder / capture_paths.ARCHIVE)[-3:] == [
        said(printed.format("[redacted]")),
        result("b", word),
        result("a", "[redacted]"),
    ]
