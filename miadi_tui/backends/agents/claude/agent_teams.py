"""Claude Code's agent teams. A lead's session file stays `busy`, and a teammate keeps none."""

import glob
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

from miadi_tui.backends.agents.claude import last_turn, session_files, transcripts
from miadi_tui.backends.agents.kind import Session
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import fields, files, places
from miadi_tui.backends.platform.one_read import once_a_read
from miadi_tui.backends.platform.problem import Problem

UNANSWERED = "its last prompt has no reply yet"
_DRAWN = 1.0  # seconds, within which its screen shows that a turn has begun
_OPENING = 256 * 1024  # bytes of a transcript, within which a teammate's names its team


def _path(team: str, config: str) -> str:
    return os.path.join(config or places.claude_config(), "teams", team, "config.json")


@once_a_read
def _staffed(config: str) -> dict[str, dict[str, Any]]:
    """The teams that have more members than their lead, by path."""
    paths = glob.iglob(_path("*", glob.escape(config or places.claude_config())))
    found = {path: session_files.read_record(path) or {} for path in paths}
    return {path: team for path, team in found.items() if fields.parts(team, "members")[1:]}


def watched(config: str) -> list[str]:
    return [os.path.dirname(path) for path in _staffed(config)]


def leads(session: Session) -> bool:
    pid, started = session.process
    for team in _staffed(session.config).values():
        lead = fields.part(team, "leadProcess")
        if (lead.get("pid"), lead.get("procStart")) == (pid, started):
            return True
    return False


@lru_cache(maxsize=64)
def _turn(transcript: str, stamp: object) -> Turn:
    with suppress(OSError, Problem):
        return last_turn.read(transcript)
    return Turn()


def as_lead(session: Session, transcript: str, prompted_at: float) -> Session:
    """For one that says `busy`. A prompt is in the session file before it is in the transcript."""
    session, turn = session._replace(role="lead"), _turn(transcript, files.stamp(transcript))
    if not (turn.outcome or turn.cut_at) or prompted_at > transcripts.modified(transcript):
        unanswered = turn.at < prompted_at < time.time() - _DRAWN
        return session._replace(evidence=UNANSWERED, status_since=prompted_at) if unanswered else session
    evidence = "its transcript ends a turn; its session file says busy for as long as it has teammates"
    return session._replace(status="idle", evidence=evidence, status_since=turn.cut_at or turn.at)


@lru_cache(maxsize=256)
def _author(transcript: str, size: int) -> tuple[str, str]:
    """The team and the name of the teammate that writes it."""
    records = map(transcripts.parse, transcripts.lines(transcript, 0, size))
    said = next((each for each in islice(records, 100) if each.get("type") in ("user", "assistant")), {})
    return fields.text(said, "teamName"), fields.text(said, "agentName")


def _transcript(folder: str, since: float, team: str, name: str) -> str:
    recent = [path for path in transcripts.within(folder) if transcripts.modified(path) >= since]
    for path in sorted(recent, key=transcripts.modified, reverse=True):
        with suppress(OSError):
            if _author(path, min(os.path.getsize(path), _OPENING)) == (team, name):
                return path
    return ""


def as_teammate(session: Session, argv: Sequence[str]) -> Session | None:
    """None unless that is a teammate's command line."""
    given = dict(pairwise(argv))
    if not ((name := given.get("--agent-name")) and (team := given.get("--team-name"))):
        return None
    session, path = session._replace(name=name, role="teammate"), _path(team, session.config)
    members = fields.parts(session_files.read_record(path), "members")
    if (member := next((each for each in members if each.get("name") == name), None)) is None:
        return session._replace(status="unknown", evidence=f"{places.shorten(path)} does not list it")
    cwd, idle = fields.text(member, "cwd"), member.get("isActive") is False
    folder = session_files.project_folder(cwd, session.config)
    transcript = _transcript(folder, fields.number(member, "joinedAt") / 1000, team, name)
    turn = _turn(transcript, files.stamp(transcript)) if idle and transcript else Turn()
    return session._replace(
        session_id=os.path.basename(transcript).removesuffix(".jsonl"),
        transcript=transcript,
        cwd=cwd,
        status="idle" if idle else "busy",
        evidence=f"its team's file says that it is {'not ' * idle}at work",
        status_since=turn.at or transcripts.modified(path),
    )
