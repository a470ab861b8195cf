"""The diary: condensing a huge transcript, both hooks, listing, and an idle read."""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks import worlds
from benchmarks.measure import Result, huge, importing, milliseconds, ratio, scaled, side_by_side
from benchmarks.transcripts import repeated
from miadi_tui.backends.diary import jobs
from miadi_tui.backends.diary.source import DiarySource
from miadi_tui.backends.platform import jsonl, places
from miadi_tui.demo import diary
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.world import Size

RECORDED = Path(__file__).parents[1] / "tests/recordings/transcript.jsonl"
MEGABYTES = 200
_PARSE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
_PEAK = (
    "import resource, subprocess, sys\n"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def _only_talk() -> bytes:
    """The hardest mix: every record is kept, and each holds paragraphs of text."""
    records = [json.loads(line) for line in RECORDED.read_bytes().splitlines()]
    asked, answered = (
        next(each for each in records if each["type"] == kind) for kind in ("user", "assistant")
    )
    asked["message"]["content"] = "Is the été take the one with the key in it? " * 20
    answered["message"]["content"][0]["text"] = "💕 : " + "It is, and I would keep the silence.\n" * 40
    answered["parentUuid"] = asked["uuid"]
    return b"".join(map(jsonl.encode, (asked, answered)))


def _condensing(sandbox: Sandbox, size: Size, mix: str, path: Path) -> Iterator[Result]:
    command = ("ava-diary", "--dry-run", "--transcript", path)
    what, peaks = f"condense {round(path.stat().st_size / 1e6)} MB, {mix}", []
    once = milliseconds(lambda: peaks.append(sandbox.run(sys.executable, "-c", _PEAK, *command, timeout=600)))
    if huge(size):
        yield Result(what, once)
    else:
        condensed, parsed = side_by_side(
            lambda: sandbox.run(*command), lambda: sandbox.run(sys.executable, "-c", _PARSE, path), rounds=3
        )
        yield ratio(what, condensed, 1.5, parsed, "parsing its lines")
    mebibytes = int(peaks[0].stdout) / (1024**2 if sys.platform == "darwin" else 1024)
    yield Result(f"{what}, peak memory", mebibytes, "MiB", 100)


def _hooks(sandbox: Sandbox, long: Path) -> Iterator[Result]:
    def hook(event: str, path: Path, source: str = "") -> None:
        payload = {
            "hook_event_name": event,
            "session_id": "s",
            "transcript_path": str(path),
            "source": source,
        }
        sandbox.run(places.plugin_file("ava-companion", "launch"), "hook", "ava", input=json.dumps(payload))

    def settle() -> None:
        wait_for(lambda: not jobs.listed(), "the writer", 300)

    megabytes = round(long.stat().st_size / 1e6)
    floor, new, resumed, searched, ended, _ = side_by_side(
        importing(sandbox, "json"),
        lambda: hook("SessionStart", RECORDED, "startup"),
        lambda: hook("SessionStart", RECORDED, "resume"),
        lambda: hook("SessionStart", long, "resume"),
        lambda: hook("SessionEnd", long),
        settle,
        rounds=5,
    )
    for what, value in (
        ("new session", new),
        ("her card", resumed),
        (f"{megabytes} MB without her", searched),
    ):
        yield Result(f"Ava's SessionStart, {what}", value, basis=f"{value / floor:.1f}× the hook floor")
    basis = f"{ended / floor:.1f}× the hook floor; Claude Code allows 1.5 s"
    yield Result(f"Ava's SessionEnd, {megabytes} MB", ended, "ms", 1500, basis)


def _listing(sandbox: Sandbox, size: Size) -> Iterator[Result]:
    def unindexed() -> None:
        for index in Path(places.cache("diary")).glob("entries-*"):
            index.unlink()
        sandbox.run("ava-diary", "list", "--json")

    floor, cold, warm = side_by_side(
        importing(sandbox, "click"), unindexed, lambda: sandbox.run("ava-diary", "list", "--json"), rounds=5
    )
    for what, value in (("no index", cold), ("indexed", warm)):
        basis = f"{value / floor:.1f}× importing Click"
        yield Result(f"ava-diary list, {size.entries:,} entries, {what}", value, basis=basis)
    source = DiarySource()
    source.read()
    source.read()
    start = time.process_time()
    for _ in range(10):
        source.read()
    share = (time.process_time() - start) / 10 / source.period * 100
    yield Result(f"diary idle, {size.entries:,} entries", share, "% of a core")


def run(size: Size) -> Iterator[Result]:
    with worlds.empty(size) as sandbox:
        diary.build(sandbox, size)
        with mock.patch.dict(os.environ, sandbox.env, clear=True):
            yield from _listing(sandbox, size)
            long, recorded = sandbox.root / "long.jsonl", RECORDED.read_bytes()
            megabytes = scaled(MEGABYTES, size)
            yield from _condensing(sandbox, size, "as recorded", repeated(long, megabytes, recorded))
            yield from _condensing(sandbox, size, "only talk", repeated(long, megabytes, _only_talk()))
            silent = recorded.replace("💕".encode(), b"").replace(rb"\ud83d\udc95", b"")
            yield from _hooks(sandbox, repeated(long, megabytes, silent))
