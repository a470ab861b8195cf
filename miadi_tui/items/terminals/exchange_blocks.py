"""An agent's conversation as blocks: the last exchange, and what came before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, groupby, islice
from typing import NamedTuple

from miadi_tui.backends.agents.kind import AgentKind, Exchange, Gauge, Said
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.text import count, one_line
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.preview import GAP, Block, heading, markdown, speech, text

PIECES = 60  # read at a time. The rest of a longer exchange comes with what is earlier
TOOLS_SHOWN = 3  # of an unbroken run of calls
_BAR = 8


def _spoken(said: Said) -> list[Block]:
    match said.role:
        case "person" | "mid_work" | "answer":
            return [speech("you", said.text, "accent")]
        case "agent" | "question":
            return [markdown(said.text)]
        case "plan":
            return [heading("approved plan"), markdown(said.text)]
        case "error":
            return [speech("error", said.text, "bad")]
        case _:
            return [speech("told", said.text, "dim")]


def _tools(calls: Sequence[Said]) -> list[Block]:
    hidden = len(calls) - TOOLS_SHOWN
    lines = [count(hidden, "earlier tool call")] if hidden > 1 else []
    lines += [one_line(call.text, 100) for call in (calls[hidden:] if lines else calls)]
    return [text(f"· {line}", "dim") for line in lines]


def _blocks(said: Sequence[Said]) -> list[Block]:
    """Each paragraph is followed by a gap."""
    found: list[Block] = []
    for is_tool, run in groupby(said, lambda each: each.role in ("tool", "tool_input")):
        for paragraph in [_tools(list(run))] if is_tool else map(_spoken, run):
            found += [*paragraph, GAP]
    return found


@dataclass(frozen=True)
class Earlier:
    """The blocks above one piece of a conversation, nearest first. They are read as they are taken."""

    kind: AgentKind
    transcript: str
    below: Said

    def __iter__(self) -> Iterator[Block]:
        spoken = (said for said in self.kind.backwards(self.transcript) if "title" not in said.role)
        above = islice(dropwhile(lambda said: said != self.below, spoken), 1, None)
        while some := list(islice(above, PIECES)):
            yield from reversed(_blocks(some[::-1]))


class LatestExchange(NamedTuple):
    blocks: Sequence[Block]
    earlier: Earlier


def gauge_line(gauge: Gauge) -> Block:
    percent = gauge.percent or 0
    filled = round(percent * _BAR / 100)
    context = "" if gauge.percent is None else f"context {'▰' * filled}{'▱' * (_BAR - filled)} {percent}%"
    return text(
        " · ".join(filter(None, (context, gauge.model, gauge.mode))), "warn" if percent >= 80 else "dim"
    )


def _transcript(terminal: Terminal) -> str:
    if terminal.transcript or not terminal.session_id:
        return terminal.transcript
    return terminal.kind.transcript(terminal.session_id, terminal.config, terminal.cwd)


def last_exchange(terminal: Terminal) -> Exchange:
    return terminal.kind.last_exchange(_transcript(terminal))


def latest(terminal: Terminal) -> LatestExchange | None:
    """None until something has been said."""
    transcript = _transcript(terminal)
    return _latest(terminal.kind, transcript, files.stamp(transcript)) if transcript else None


@lru_cache(maxsize=4)  # a live preview asks again and again
def _latest(kind: AgentKind, transcript: str, stamp: object) -> LatestExchange | None:
    if not (said := kind.last_exchange(transcript, PIECES).said):
        return None
    gauge = gauge_line(kind.gauge(transcript))
    return LatestExchange(
        [*_blocks(said), *([gauge] if gauge.text else [])], Earlier(kind, transcript, said[0])
    )
