"""The capture hooks, through the plugin's own hooks.json commands.

As a program, this stands in for the agent: it runs in a tmux pane, and is the parent of each hook it times.
"""

import ctypes
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks import worlds
from benchmarks.measure import Result, huge, milliseconds, ratio, scaled, side_by_side, turns
from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.capture import archive, session_timeline, token_usage
from miadi_tui.backends.capture.session_folder import SessionFolder
from miadi_tui.backends.platform import files, hook_failures, jsonl
from miadi_tui.backends.platform.redact import redact
from miadi_tui.demo import panes
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.world import Size
from tests.support import RECORDINGS, REPOSITORY
from tests.support.plugins import hook_commands
from tests.support.redact import Inventor, captured, changed_lines, leaks, planted_list, standard_library

SESSION = "d65dd8d4-8d19-4fcd-b54c-6a4eadd51965"
TRANSCRIPT = Path.home() / "projects/bench" / f"{SESSION}.jsonl"
FLOOR = "the hook floor"
_PR_SET_CHILD_SUBREAPER = 36


def _code(size: int) -> str:
    """Real source code, as tools read it."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    text = "".join(path.read_text(encoding="utf-8", errors="replace") for path in modules)
    return (text * (size // len(text) + 1))[:size]


def _prose(size: int) -> str:
    """The redactor's hardest honest text: one word in ten could name a secret."""
    chance = random.Random(1)
    plain = "the a of model is and to when with each we then for river counts longer was that"
    words = chance.choices(f"{plain} {plain} {plain} token key pass token key pass".split(), k=size // 4)
    return " ".join(word + "." * (chance.random() < 0.07) for word in words)[:size]


def _running(argv: list[str], payload: bytes = b"") -> Callable[[], object]:
    return lambda: subprocess.run(argv, input=payload, capture_output=True, check=True)


def _hook(event: str, **fields: Any) -> Callable[[], object]:
    payload = {"session_id": SESSION, "transcript_path": str(TRANSCRIPT), "cwd": os.getcwd()}
    payload |= {"hook_event_name": event, **fields}
    return _running(hook_commands("miadi-session-observability", event)[0], json.dumps(payload).encode())


def _timed(what: str, hook: Callable[[], object], most: float | None = None, rounds: int = 15) -> Result:
    floor, time = side_by_side(_running([sys.executable, "-c", "import json"]), hook, rounds=rounds)
    return (
        ratio(what, time, most, floor, FLOOR)
        if most
        else Result(what, time, basis=f"{time / floor:.2f}× {FLOOR}")
    )


def _tool_calls(times: int) -> Iterator[Result]:
    call = {"tool_use_id": "toolu_01A09q90qw90lq917835lq9x", "tool_name": "Bash"}
    listing = {"command": "cat notes.py"}
    for what, size, most, rounds in (("1 KB", 700, 1.75, 41), (f"{5 * times} MB", 5_000_000 * times, 20, 5)):
        hook = _hook("PostToolUse", **call, tool_input=listing, tool_response={"stdout": _code(size)})
        yield _timed(f"capture hook, {what}", hook, most, rounds)
    hook = _hook("PostToolUse", **call, tool_input=listing, tool_response={"stdout": _prose(size)})
    yield _timed(f"capture hook, {5 * times} MB of prose about tokens", hook, 20, 5)
    commit = {"command": "git add notes.py && git commit -m 'Keep the notes'"}
    yield _timed(
        "capture hook, a command that the git guard reads", _hook("PreToolUse", **call, tool_input=commit)
    )
    ending = {"command": "tmux -L scratch kill-server; pkill -f 'http.server 8000'"}
    yield _timed(
        "capture hook, a command that the tmux guard reads", _hook("PreToolUse", **call, tool_input=ending)
    )
    leak = {"stdout": f"{_code(650)}\nAPI_TOKEN={os.urandom(16).hex()}\n"}
    hook = _hook("PostToolUse", **call, tool_input=listing, tool_response=leak)
    yield _timed("capture hook, 1 KB with a secret", hook)


def _turns(megabytes: int) -> Iterator[Result]:
    recorded = (RECORDINGS / "transcript.jsonl").read_bytes()
    turn = recorded[: recorded.index(b"\n", recorded.index(b"stop_hook_summary")) + 1]
    files.write(TRANSCRIPT, recorded * (megabytes * 1_000_000 // len(recorded)), sync=False)
    folder = SessionFolder(capture_paths.session_folder(SESSION))
    first = milliseconds(lambda: archive.archive(folder, str(TRANSCRIPT)))
    yield Result(f"first archive of a {megabytes} MB transcript, detached", first)
    stop = _hook("Stop", last_assistant_message="Done.")

    def one_more_turn() -> None:
        files.append(TRANSCRIPT, turn)
        stop()

    yield _timed(f"Stop hook, {megabytes} MB transcript, one new turn", one_more_turn, 2.5, 31)
    assert os.path.getsize(folder.file(capture_paths.ARCHIVE)) == TRANSCRIPT.stat().st_size
    yield _timed("UserPromptSubmit hook", _hook("UserPromptSubmit", prompt="Go on."))
    yield _timed("FileChanged hook, same name", _hook("FileChanged"))
    yield _timed("SessionEnd hook", _hook("SessionEnd", reason="clear"), rounds=7)
    yield _timed("SessionStart hook", _hook("SessionStart", source="resume"), rounds=5)
    opening = milliseconds(
        lambda: (
            session_timeline.timeline(SESSION),
            session_timeline.names(SESSION),
            token_usage.tokens(SESSION),
        )
    )
    yield Result("timeline, names and tokens of that session", opening)


def _session_start(crowd: int) -> Iterator[Result]:
    """Processor time. This process adopts what the hook detaches, so as to count that too."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    start = _hook("SessionStart", source="startup", session_id="new", transcript_path="")

    def used(root: Path) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with mock.patch.dict(os.environ, CLAUDE_SESSIONDATA_ROOT=str(root)):
            start()
        with suppress(ChildProcessError):
            while True:
                os.wait()
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])) * 1000

    roots = {sessions: Path.home() / f"captures-{sessions}" for sessions in (20, crowd)}
    for sessions, root in roots.items():
        lines = [{"event": "session.end", "session_id": f"past-{number}"} for number in range(sessions)]
        files.write(root / "data/terminal_bindings.jsonl", b"".join(map(jsonl.encode, lines)), sync=False)
        for line in lines:
            jsonl.append(root / line["session_id"] / capture_paths.BINDINGS, line)
    rounds = [list(map(used, roots.values())) for _ in turns(9)]
    few, many = map(statistics.median, zip(*rounds, strict=True))
    yield ratio(f"SessionStart, processor time, {crowd:,} sessions", many, 1.2, few, "that with 20")


def _as_agent(report: str, times: int) -> None:
    os.environ.update(CLAUDE_PID=str(os.getpid()), CLAUDE_CODE_ENTRYPOINT="cli")
    files.write(session_files.session_file(os.getpid()), json.dumps({"sessionId": SESSION, "name": "bench"}))
    _hook("SessionStart", source="startup")()
    for result in chain(_tool_calls(times), _turns(50 * times), _session_start(20_000 * times)):
        assert not hook_failures.recent(), hook_failures.recent()  # a hook that gives up is quick
        jsonl.append(report, result._asdict())


def run(size: Size) -> Iterator[Result]:
    with worlds.empty(size) as sandbox:
        panes.build(sandbox, size)
        report, errors = sandbox.root / "report.jsonl", sandbox.root / "errors"
        script = f'"$0" -m {__name__} {report} {scaled(1, size)} 2>{errors}.new; mv {errors}.new {errors}'
        sandbox.tmux("new-session", "-d", "-c", REPOSITORY, "sh", "-c", script, sys.executable)
        wait_for(errors.exists, "the capture benchmark", 600)
        yield from (Result(**fields) for fields in jsonl.read(report))
        assert not errors.read_text(), errors.read_text()
    if not huge(size):
        yield from _redactor()


def _redactor() -> Iterator[Result]:
    table = [sample for seed in range(100) for sample in Inventor(seed).table()]
    missed = sum(leaks(sample.secret, redact(sample.text)) for sample in table)
    kinds = len({sample.kind for sample in table})
    yield Result("invented secrets that show", missed, "", basis=f"of {len(table):,}, in {kinds} kinds")
    # Rules written for these misses spoil the measure: after such work, invent a new list.
    table = planted_list(Path(__file__).with_name("unseen_secrets.txt"), 20)
    shown = [sample.kind for sample in table if leaks(sample.secret, captured(sample.text))]
    basis = f"{len(shown)} of {len(table):,}, in {len(set(shown))} of {len(table) // 20} shapes"
    yield Result(
        "secrets that show in unfamiliar shapes, in 100", len(shown) / len(table) * 100, "", 3, basis
    )
    changed, total = changed_lines(standard_library())
    yield Result(
        "standard library lines changed, in 10,000", changed / total * 1e4, "", 2, f"{changed} of {total:,}"
    )
    code = _code(5_000_000)
    yield Result("redacting 5 MB of code", milliseconds(lambda: redact(code)))


if __name__ == "__main__":
    _as_agent(sys.argv[1], int(sys.argv[2]))
