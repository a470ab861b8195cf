"""The bindings file, sorted into the lines of each run. However long it grows, no agent is forgotten."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from miadi_tui.backends.agents import registry
from miadi_tui.backends.platform import files, jsonl, places
from miadi_tui.backends.platform.fields import part, text, whole, words
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

NEWEST = 100  # runs that are kept whatever became of them
_CHUNK = 256 * 1024  # also how much must be read before the cache is written anew
Line = dict[str, Any]


class RunLines:
    """One session in one process. Only what decides whether to keep it is read from its lines."""

    def __init__(self, session_id: str) -> None:
        self.session_id, self.pid, self.over = session_id, 0, False
        self.lines: list[tuple[int, Line]] = []  # each with its number in the log
        self.pane: tuple[str, str] | None = None
        self.server: tuple[str, int] | None = None

    def add(self, number: int, line: Line) -> None:
        self.lines.append((number, line))
        self.pid = whole(line, "pid") or self.pid
        if line.get("event") == "session.end":  # a signal may have been a crash
            self.over = line.get("source") != "other" or line.get("tmux_gone") == "pane"
        if place := part(line, "tmux"):
            socket = text(place, "socket")
            self.pane = socket, text(place, "pane_id") or str(place)
            self.server = socket, whole(part(line, "tmux_server"), "started")


def _mattering(runs: Sequence[RunLines]) -> list[RunLines]:
    """Those that a crash may have ended, each pane's last, and those that show what became of them."""
    kept = {*runs[-NEWEST:], *(run for run in runs if not run.over)}
    in_pane: dict[object, RunLines] = {}
    for run in runs:
        if (before := in_pane.get(run.pane)) and not before.over:
            kept.add(run)
        in_pane[run.pane] = run
    kept.update(in_pane.values())
    for order in (runs, reversed(runs)):  # how long each server lived
        kept.update({run.server: run for run in order}.values())
    latest = {run.session_id: run for run in runs}
    kept.update([latest[run.session_id] for run in kept])
    return [run for run in runs if run in kept]


def _mark(path: str, offset: int) -> int:
    """Tells whether the file still has the bytes that led up to `offset`."""
    with open(path, "rb") as file:
        file.seek(max(0, offset - 4096))
        return zlib.crc32(file.read(min(offset, 4096)))


class BindingLog:
    """Reads each line once. Unless `complete`, it lets go of the runs that no longer matter.

    What is left of a long file is cached, so that the next process reads only what was added since.
    """

    def __init__(self, complete: bool) -> None:
        self._complete = complete
        self._stamp: tuple[int, int, int] | None = None
        self._restart()

    def _restart(self) -> None:
        self._offset = self._cached = self._count = 0
        self._keep([])

    def _keep(self, runs: list[RunLines]) -> None:
        self.runs = runs
        self._kept = len(runs)
        self._sessions: dict[str, list[RunLines]] = {}
        for run in runs:
            self._sessions.setdefault(run.session_id, []).append(run)

    def catch_up(self, path: str) -> bool:
        """Whether the file has changed."""
        stamp, known = files.stamp(path), self._stamp
        if stamp == known:
            return False
        if not stamp or not known or stamp[0] != known[0] or stamp[1] <= known[1]:
            self._restart()
            if stamp and stamp[1] > _CHUNK and not self._complete:
                self._recall(path, stamp[0])
        while stamp:
            lines, offset = jsonl.follow(path, self._offset, _CHUNK)
            if offset == self._offset:
                break
            self._offset = offset
            for line in lines:
                self._count += 1
                self._add(self._count, line)
            if len(self.runs) > 2 * self._kept + 10 * NEWEST and not self._complete:
                self._keep(_mattering(self.runs))
        if stamp and self._offset - self._cached > _CHUNK and not self._complete:
            self._remember(path, stamp[0])
        self._stamp = stamp
        return True

    def _add(self, number: int, line: Line) -> None:
        name, pid = text(line, "session_id"), whole(line, "pid")
        if not name or line.get("headless") is True:
            return
        if registry.named(text(line, "agent")).is_headless(words(line, "argv")):
            return
        runs = self._sessions.setdefault(name, [])
        starts = line.get("event") == "session.start" and line.get("source") != "compact"
        run = None if starts else next((run for run in runs[::-1] if not pid or run.pid in (0, pid)), None)
        if run is None:
            runs.append(run := RunLines(name))
            self.runs.append(run)
        run.add(number, line)

    @staticmethod
    def _cache(path: str) -> Document:
        return Document(places.cache("bindings", f"{zlib.crc32(os.fsencode(path)):08x}.json"))

    def _remember(self, path: str, inode: int) -> None:
        self._keep(_mattering(self.runs))
        self._cached = self._offset
        with suppress(OSError, Problem):
            read = {"inode": inode, "offset": self._offset, "mark": _mark(path, self._offset)}
            content = {**read, "count": self._count, "runs": [run.lines for run in self.runs]}
            self._cache(path).write(content, sync=False)

    def _recall(self, path: str, inode: int) -> None:
        with suppress(OSError, Problem, LookupError, TypeError, ValueError, AttributeError):
            content, runs = self._cache(path).read(), []
            if (content["inode"], content["mark"]) == (inode, _mark(path, offset := int(content["offset"]))):
                for lines in content["runs"]:
                    runs.append(run := RunLines(lines[0][1]["session_id"]))
                    for number, line in lines:
                        run.add(int(number), line)
                self._count, self._offset, self._cached = int(content["count"]), offset, offset
                self._keep(runs)
