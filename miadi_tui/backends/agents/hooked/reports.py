"""What our hook last heard from each running agent: one file for each process."""

import os
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.agents.kind import Status
from miadi_tui.backends.platform import files, places, processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process
from miadi_tui.backends.platform.store import Document


class Report(NamedTuple):
    started: str = ""  # the process's, which tells it from a later one with its id
    session_id: str = ""
    cwd: str = ""
    transcript: str = ""
    name: str = ""
    argv: tuple[str, ...] = ()  # redacted; only of an agent that hides its command line
    status: Status = ""
    at: float = 0  # when that status began
    waiting_for: str = ""
    asks: str = ""  # redacted
    prompt: int = 0  # a checksum of the latest
    prompted_at: float = 0
    window: int = 0  # of its model, in tokens
    bound: str = ""  # what its latest binding line was written for


def folder(agent: str) -> str:
    return places.state("agents", agent)


def _document(agent: str, pid: int) -> Document:
    return Document(os.path.join(folder(agent), f"{pid}.json"))


def lock(agent: str) -> files.Lock:
    return files.Lock(places.state("locks", f"{agent}-reports.lock"), wait=5)


def pids(agent: str) -> list[int]:
    with suppress(OSError):
        stems = (name.removesuffix(".json") for name in os.listdir(folder(agent)))
        return [int(stem) for stem in stems if stem.isdecimal()]
    return []


def read(agent: str, process: Process) -> Report | None:
    """A problem if it is damaged, or of a later release."""
    content = (document := _document(agent, process.pid)).read()
    if content.get("started") != process.started:
        return None
    report = Report(**{key: content[key] for key in Report._fields if key in content})
    kinds = {str: str, int: (int, float), tuple: (tuple, list)}
    if not all(isinstance(got, kinds[type(usual)]) for got, usual in zip(report, Report(), strict=True)):  # type: ignore[arg-type]
        raise Problem(f"{document.path} is damaged")
    return report._replace(argv=tuple(map(str, report.argv)))


def readable(agent: str, process: Process | None) -> Report | None:
    with suppress(Problem, OSError):
        return read(agent, process) if process else None
    return None


def write(agent: str, process: Process, report: Report) -> None:
    _document(agent, process.pid).write(report._replace(started=process.started)._asdict(), sync=False)


def remove(agent: str, pid: int) -> None:
    files.remove(_document(agent, pid).path)


def live(agent: str) -> list[Report]:
    return [report for pid in pids(agent) if (report := readable(agent, processes.find(pid)))]


def sweep(agent: str) -> None:
    for pid in pids(agent):
        if processes.find(pid) is None:
            remove(agent, pid)
