"""A past session as an item: read it, or resume it in a new window."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from miadi_tui.backends.launching import resuming
from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.search import matching, past_sessions
from miadi_tui.backends.search.past_sessions import Line, PastSession, PastSessions
from miadi_tui.items import actions, agent_panes
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.feeds import Readings
from miadi_tui.items.kinds import Content, Kind
from miadi_tui.items.preview import GAP, Block, Preview, fact, heading, markdown, speech, text
from miadi_tui.items.rows import Heading, Row
from miadi_tui.items.viewer import Viewer

HISTORY = Action("history", "h")
PREVIEWED = 200  # texts
_LEAD = 600  # characters of a text that may stand above its match


def _blocks(line: Line) -> list[Block]:
    match line.kind:
        case "prompt":
            return [speech("you", line.text, "accent"), GAP]
        case "command":
            return [speech("ran", line.text, "dim"), GAP]
        case "plan":
            return [heading("approved plan"), markdown(line.text), GAP]
        case "notice":
            return [speech("told", line.text, "dim"), GAP]
        case _:
            return [markdown(line.text), GAP]


def _all_blocks(lines: Sequence[Line]) -> list[Block]:
    return [block for line in lines for block in _blocks(line)]


def _title(session: PastSession) -> str:
    return " · ".join(filter(None, (session.title, session.agent, places.shorten(session.folder))))


def _preview(ui: Viewer, session: PastSession) -> Preview:
    lines = past_sessions.conversation(session.session_id, PREVIEWED)
    start = max((at for at, line in enumerate(lines) if line.kind == "prompt"), default=0)
    facts = [fact("ended", clock.local(session.last)), fact("session", session.session_id)]
    facts += [fact("episode", session.episode)] if session.episode else []
    return Preview(_title(session), [*_all_blocks(lines[start:]), *facts], _all_blocks(lines[:start])[::-1])


kind = Kind(
    PastSession,
    "terminals",
    row=lambda each: Row(
        *(("○", "past", "plain") if each.transcript else ("·", "kept", "dim")),
        label=each.title,
        when=each.last,
        text=each.opening,
    ),
    preview=_preview,
    words=lambda each: f"{each.episode} {each.folder} {each.agent} {each.session_id}",
    copy=lambda each: each.session_id,
)


def _gone(session: PastSession) -> str:
    return "" if session.transcript else "its agent has removed its transcript, so it can only be read"


@kind.action(actions.RETRY, "resume", "Resume this session in a new window", unless=_gone)
def resume(ui: Dialogue, session: PastSession) -> str | None:
    for agent in agent_panes.live(ui):
        if agent.session_id == session.session_id:
            return f"It is still running, in {agent.address}."
    run, launch = resuming.prepare(session.agent, session.session_id, session.transcript, session.folder)
    if launch.doubt:
        doubt = text(f"Another account may have written {launch.doubt}.", "warn")
        ui.confirm(f"Resume {session.title}?", [doubt, GAP, text(launch.command)], "resume", careful=True)
    ui.working(f"Resuming {session.title}…")
    return f"Resumed {session.title} in {resuming.in_new_window(run, launch, session.title[:30]).address}."


def _split(line: Line, words: tuple[str, ...]) -> tuple[list[Block], list[Block]]:
    """A long text is cut just above its match, so that the match is in sight."""
    at = matching.first_match(line.text, matching.folded(line.text), words)
    if at < _LEAD and line.text.count("\n", 0, at) < 8:
        return [], _blocks(line)
    near = max(0, at - _LEAD)
    cut = line.text.rfind("\n", near, at) + 1 or line.text.find(" ", near, at) + 1 or at
    return _blocks(line._replace(text=line.text[:cut]))[:-1], [text(f"…{line.text[cut:]}"), GAP]


def read(
    ui: Dialogue, session: PastSession, row: int | None = None, words: tuple[str, ...] = ()
) -> str | None:
    """Its conversation, opened at one text or else at its start."""
    lines = past_sessions.conversation(session.session_id)
    at = next((at for at, line in enumerate(lines) if line.row == row), 0)
    above, below = _all_blocks(lines[:at]), _all_blocks(lines[at + 1 :])
    if lines:
        before, found = _split(lines[at], words)
        above, below = [*above, *before], [heading(clock.local(lines[at].at), "info"), *found, *below]
    live = any(agent.session_id == session.session_id for agent in agent_panes.live(ui))
    verb = "" if live or _gone(session) else "resume"
    return resume(ui, session) if ui.front.read(_title(session), above, below, words, verb) else None


kind.action(actions.OPEN, "read", "Read its conversation from the start")(read)


def _by_episode(sessions: Sequence[PastSession]) -> Iterator[Item]:
    """The episode that was worked in last comes first."""
    order = {name: at for at, name in enumerate(dict.fromkeys(each.episode for each in sessions))}
    ordered = sorted(sessions, key=lambda each: (not each.episode, order[each.episode]))
    for episode, group in groupby(ordered, lambda each: each.episode):
        yield Heading(episode or "no episode")
        yield from group


def content(readings: Readings, by_episode: bool) -> Content:
    reading, panes = readings.get("sessions", Reading()), readings.get("terminals", Reading()).snapshot
    past = reading.snapshot or PastSessions()
    live = {each.session_id for each in panes.terminals if each.live} if panes else set()
    sessions = [each for each in past.sessions if each.session_id not in live]
    return Content(
        list(_by_episode(sessions)) if by_episode else sessions,
        count(len(sessions), "past session") + (f" · reading {past.progress}" if past.progress else ""),
        "Reading…" if past.progress else f"No session has ended yet. {HISTORY.key} shows the panes again.",
        reading.problems,
    )
