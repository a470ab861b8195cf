"""The sample world's tmux server: stand-in agents in several states, and what their hooks would have left."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from miadi_tui.backends.agents import capture_paths, turn_log
from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.capture import events
from miadi_tui.backends.platform import clock, jsonl, processes
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.terminals.prompt_queue import StoredPrompt
from miadi_tui.demo import agents
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.world import SMALL, Size, episode_name

ASKS = "git tag v1.4.0"  # what the waiting agent wants to run
_PANES_A_CALL = 10  # tmux limits the length of one command


class _Part(NamedTuple):
    session: str
    name: str = ""
    status: str = ""  # empty for a plain shell
    minutes: int = 0
    prompt: str = ""
    tool: tuple[str, str] = ("", "")
    reply: str = ""
    in_episode: bool = False
    captured: bool = True
    title: str = ""
    unseen: str = ""  # how its turn ended, if that is news


_CAST = (
    _Part(
        *("lab", "river-cut", "idle", 12, "Tighten the opening, and keep the sound of the water."),
        ("Edit", "script/opening.md"),
        "The opening now runs 40 seconds, and the water carries it. Shall I cut the ending to match?",
        in_episode=True,
        title="Tighten the opening",
        unseen="done",
    ),
    _Part(
        *("lab", "seed-index", "busy", 2, "Index every packet in the seed library by sowing month."),
        *(("Grep", "sow: in packets/"), "I found 214 packets, and am sorting them by month."),
        title="Index the seed library",
        in_episode=True,
    ),
    _Part(
        *("studio", "release", "waiting", 4, "Cut the release once the tests pass."),
        *(("Bash", "make test"), "All 182 tests pass. I will tag the release now."),
        title="Cut the release",
    ),
    _Part(
        *("studio", "subtitles", "idle", 95, "Check the French subtitles against the transcript."),
        *(("Read", "subtitles/fr.srt"), "API Error: 529 Overloaded"),
        captured=False,
        title="Check the French subtitles",
        unseen="error",
    ),
    _Part(
        *("garden", "frost-dates", "exited", 200, "When is the last frost for the north bed?"),
        *(("Read", "notes/north-bed.md"), "Around 12 May, so the beans can go out a week later."),
    ),
    _Part("garden"),
)
_CRASHED = _Part(
    *("archive", "photo-captions", "lost", 600, "Caption the photographs from the ferry."),
    *(("Read", "photos/index.csv"), "31 of 48 are captioned. I will go on with the night crossing."),
)
_TEAMS = {"T1": "lab", "T2": "studio"}


def session_id(index: int) -> str:
    return f"5a3b{index:04x}-7c1e-4d2a-9b6f-0e8d4c2a1f{index % 256:02x}"


def transcript(sandbox: Sandbox, session: str, cwd: Path | str) -> Path:
    return Path(session_files.project_folder(str(cwd), sandbox.env["CLAUDE_CONFIG_DIR"]), f"{session}.jsonl")


def bind(sandbox: Sandbox, session: str, cwd: Path | str, at: float, **fields: object) -> None:
    """Append a binding line with the kit's keys. `fields` replace or add keys."""
    line = {
        "at": clock.iso(at),
        "event": "session.start",
        "source": "startup",
        "agent": "claude",
        "session_id": session,
        "cwd": str(cwd),
        "transcript_path": str(transcript(sandbox, session, cwd)),
        "host": "sample",
        "pid": None,
        "argv": ["claude"],
        "launch_alias": "",
        "name": None,
        "tmux": None,
        "team": None,
        "episode": None,
        **fields,
    }
    root = Path(sandbox.env["CLAUDE_SESSIONDATA_ROOT"])
    for path in (root / "data/terminal_bindings.jsonl", root / session / capture_paths.BINDINGS):
        jsonl.append(path, line)


def _part(index: int) -> _Part:
    part, round_ = _CAST[index % len(_CAST)], index // len(_CAST)
    if not round_:
        return part
    # Few agents wait at once, however many there are.
    status = "idle" if part.status == "waiting" and round_ % 4 else part.status
    return part._replace(
        unseen="",
        session=f"{part.session}-{round_ // 4 + 2}",
        name=f"{part.name}-{round_ + 1}",
        status=status,
    )


def _folder(sandbox: Sandbox, size: Size, index: int, part: _Part) -> Path:
    chronicle = sandbox.env.get("MIADI_CHRONICLE_ROOT")
    if chronicle and part.in_episode:
        folder = Path(chronicle, episode_name(index % size.episodes))
    else:
        folder = sandbox.home / "work" / part.session
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _converse(sandbox: Sandbox, session: str, part: _Part, cwd: Path, ended: float) -> None:
    """Its transcript, and the ending that its hook would have logged."""
    usage = {"input_tokens": 1840, "output_tokens": 620, "cache_read_input_tokens": 41_300}
    tool, argument = ("Bash", ASKS) if part.status == "waiting" else part.tool
    call = {"type": "tool_use", "id": "call", "name": tool, "input": {"description": argument}}
    words, path = {"type": "text", "text": part.reply}, transcript(sandbox, session, cwd)
    replies = [words, call] if part.status in ("busy", "waiting") else [call, words]
    prompt = {
        "type": "user",
        "permissionMode": "default",
        "message": {"role": "user", "content": part.prompt},
    }
    jsonl.append(path, {"type": "ai-title", "aiTitle": part.title})
    jsonl.append(path, {**prompt, "timestamp": clock.iso(ended - 300)})
    for block in replies:
        message = {"id": "msg_sample", "role": "assistant", "model": "sample-model", "usage": usage}
        record = {
            "type": "assistant",
            "message": {**message, "content": [block]},
            "timestamp": clock.iso(ended),
        }
        jsonl.append(path, {**record, "isApiErrorMessage": part.unseen == "error" and block is words})
    os.utime(path, (ended, ended))
    if part.unseen:
        ending = {"event": "ended", "at": ended, "end": "sample", "outcome": part.unseen, "words": part.reply}
        log = Path(sandbox.env["XDG_STATE_HOME"], "miadi-console/turns", f"{session}.jsonl")
        jsonl.append(log, {"version": turn_log.VERSION, **ending})


def _capture(sandbox: Sandbox, index: int, part: _Part, cwd: Path, line: Mapping[str, Any]) -> None:
    session, ended = session_id(index), time.time() - part.minutes * 60
    _converse(sandbox, session, part, cwd, ended)
    if not part.captured:
        return
    team = next((name for name, prefix in _TEAMS.items() if part.session.startswith(prefix)), "")
    name = {"name": part.name, "source": "user", "since": int((ended - 300) * 1000)}
    line = {
        **line,
        "name": name | {"former": [{"name": f"{part.session}-3f"}]},
        "team": {"id": team or "unassigned", "source": "name" if team else "no rule matched"},
        "episode": {"id": cwd.name, "source": "cwd"} if "-episode-" in cwd.name else None,
    }
    bind(sandbox, session, cwd, ended - 420, **line)
    tool, argument = part.tool
    story: list[tuple[str, dict[str, object]]] = [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": part.prompt}),
        ("PreToolUse", {"tool_name": tool, "tool_input": {"description": argument}}),
        ("SubagentStop", {"agent_type": "Explore", "last_assistant_message": "Nothing else refers to it."}),
        ("Stop", {"last_assistant_message": part.reply}),
    ]
    folder = f"{sandbox.env['CLAUDE_SESSIONDATA_ROOT']}/{session}"
    for step, (event, fields) in enumerate(story):
        events.write(
            folder, {"session_id": session, "hook_event_name": event, **fields}, ended - 400 + step * 100
        )
    if part.status == "exited":
        bind(sandbox, session, cwd, ended, **line, event="session.end", source="prompt_input_exit")


def _command(index: int, part: _Part) -> str:
    if part.status in ("", "exited"):
        return "clear"
    said = [["user", part.prompt], ["tool", "{}({})".format(*part.tool)], ["assistant", part.reply]]
    scene = {"status": part.status, "age": part.minutes * 60, "said": said, "asks": ASKS}
    return agents.command("--session-id", session_id(index), "--name", part.name, env={}, **scene)


def _open(sandbox: Sandbox, parts: Sequence[_Part], folders: Sequence[Path]) -> list[list[str]]:
    """A shell for each part, with its command typed."""
    # The server may be older than the latest changes to the sandbox's environment.
    variables = sandbox.pane_variables()
    facts = "#{pane_id} #{window_index} #{pid} #{start_time} #{socket_path}"
    opened: list[list[str]] = []
    for first in range(0, len(parts), _PANES_A_CALL):
        words: list[str] = []
        for index, part in list(enumerate(parts))[first : first + _PANES_A_CALL]:
            if any(earlier.session == part.session for earlier in parts[:index]):
                words += ["new-window", "-t", f"={part.session}:"]
            else:
                words += ["new-session", "-d", "-s", part.session, *variables]
            words += ["-n", part.name or "shell", "-c", str(folders[index]), "-P", "-F", facts, ";"]
            words += ["send-keys", "-t", f"={part.session}:", _command(index, part), "Enter", ";"]
        opened += [line.split(" ", 4) for line in sandbox.tmux(*words[:-1]).split("\n")]
    return opened


def _queue_a_prompt(sandbox: Sandbox) -> None:
    index, part = next(each for each in enumerate(_CAST) if each[1].status == "busy")
    words = "Then list the packets that are more than three years old."
    prompt = StoredPrompt("sample", session_id(index), part.name, words, time.time() - 60)
    path = Path(sandbox.env["XDG_STATE_HOME"], "miadi-console/prompts/queue.json")
    Document(path).write({"prompts": [prompt._asdict()]})


def leave_changes(sandbox: Sandbox) -> None:
    """Work that the releasing agent has not committed, for `d` to show."""
    folder = sandbox.home / "work/studio"
    files = {
        "NEWS.md": ("# News\n\n## 1.3.0\n", "# News\n\n## 1.4.0\n\n- Subtitles follow a cut.\n\n## 1.3.0\n"),
        "studio.toml": ('name = "studio"\nversion = "1.3.0"\n', 'name = "studio"\nversion = "1.4.0"\n'),
    }
    for name, (before, _) in files.items():
        (folder / name).write_text(before, encoding="utf-8")
    for step in (("init", "-b", "main"), ("add", *files), ("commit", "-m", "Release 1.3.0")):
        sandbox.git(folder, *step)
    for name, (_, after) in files.items():
        (folder / name).write_text(after, encoding="utf-8")


def set_to_work(sandbox: Sandbox) -> None:
    """The busy agent soon finishes and gets its queued prompt. Another works until it is interrupted."""
    index = next(index for index, part in enumerate(_CAST) if part.status == "busy")
    pid = next(
        each["pid"] for each in agents.log(sandbox, "ready") if each["session_id"] == session_id(index)
    )
    agents.send(sandbox, pid, "/work 15 All 214 packets are indexed by sowing month.")
    slow = agents.StandIn(sandbox, "--name", "render", session="studio", cwd=sandbox.home / "work/studio")
    slow.tell("/hear Render the night ferry at full size.")
    slow.tell("/work 3600 The night ferry is rendered.")


def build(sandbox: Sandbox, size: Size = SMALL) -> None:
    agents.install(sandbox)
    teams = [{"id": name, "name_patterns": [f"^{prefix}"]} for name, prefix in _TEAMS.items()]
    (sandbox.home / "teams.json").write_text(json.dumps({"version": 1, "teams": teams}))
    sandbox.env["MIADI_TEAMS_FILE"] = str(sandbox.home / "teams.json")
    parts = [_part(index) for index in range(size.panes)]
    folders = [_folder(sandbox, size, index, part) for index, part in enumerate(parts)]
    known = len(agents.log(sandbox, "ready"))
    opened = _open(sandbox, parts, folders)
    live = sum(part.status not in ("", "exited") for part in parts)
    wait_for(lambda: len(agents.log(sandbox, "ready")) >= known + live, "the stand-in agents", 30 + live)
    pids = {line["session_id"]: line["pid"] for line in agents.log(sandbox, "ready")}
    _queue_a_prompt(sandbox)
    _, _, server_pid, started, socket = opened[0]
    place = {"session": _CRASHED.session, "window": 0, "pane": 0, "pane_id": "%0", "socket": socket}
    line = {"tmux": place, "tmux_server": {"pid": 2, "started": int(started) - 86_400}}
    _capture(sandbox, size.panes, _CRASHED, _folder(sandbox, size, 0, _CRASHED), line)
    for index, (part, (pane_id, window, *_)) in enumerate(zip(parts, opened, strict=True)):
        process = processes.find(pids.get(session_id(index), 0))
        line = {
            "tmux": {
                "session": part.session,
                "window": int(window),
                "pane": 0,
                "pane_id": pane_id,
                "socket": socket,
            },
            "tmux_server": {"pid": int(server_pid), "started": int(started)},
        }
        if part.status:
            running = {"pid": process.pid, "pid_start": process.started} if process else {}
            _capture(sandbox, index, part, folders[index], {**line, **running})
