"""What `mia-listen status` and `list` say."""

from collections import Counter
from collections.abc import Iterator, Sequence

from miadi_tui.backends.chronicle import heard_state, listener_presence
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader, bundle_of
from miadi_tui.backends.chronicle.reply_matching import take_of
from miadi_tui.backends.chronicle.take import WORK_TREE, Take, TakeState
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.takes import kit_listeners

_STATES: tuple[TakeState, ...] = ("baseline", "delivered", "unheard", "waiting")


def _named(takes: Sequence[Take]) -> str:
    return ", ".join(f"{one_line(take.name)} ({take.source})" for take in takes) or "none"


def status(reader: EpisodeReader, takes: Sequence[Take]) -> Iterator[str]:
    episode, clone, heard = reader.episode, reader.clone, reader.heard()
    counts, listener = Counter(take.state for take in takes), listener_presence.read(episode.name)
    fetched = f" (fetched {clock.age(clone.fetched.succeeded)} ago)" if clone.fetched.succeeded else ""
    yield f"episode: {one_line(episode.name)}"
    yield f"sources: {WORK_TREE}" + (f", {clone.tracked.name}{fetched}" if clone.tracked else "")
    yield f"state: {heard_state.path(episode.name)}" + (
        "" if heard.exists else " (the first listen creates it)"
    )
    yield "takes: " + " · ".join(f"{state} {counts[state]}" for state in _STATES)
    if kits := next(kit_listeners.of(episode.name), None):
        yield f"seat: listening (the kit's listener, pid {kits.process.pid})"
    elif listener.state == "away":
        yield "seat: away"
    else:
        yield f"seat: {listener.state} for {clock.age(listener.since)}"
    yield f"last heard: {one_line(take_of(next(reversed(heard.delivered), 'none:')))}"
    yield f"unheard: {_named([take for take in takes if take.state == 'unheard'])}"
    yield f"unanswered: {_named([take for take in takes if take.shown == 'unanswered'])}"
    if answering := [take for take in takes if take.shown == "answering"]:
        yield f"answering: {_named(answering)}"
    for take in takes:
        if take.state == "waiting":
            yield f"waiting: {one_line(take.name)}@{take.source}: {one_line(take.reason, 600)}"
    yield from (f"warning: {warning}" for warning in clone.warnings)


def record(take: Take) -> dict[str, object]:
    return {
        "episode": take.episode.name,
        "take": take.name,
        "state": take.state,
        "shown": take.shown,
        "answered": take.answered,
        "text": bundle_of(take).english if take.text else "",
        "source": take.source,
        "reason": take.reason or None,
        "time": clock.iso(take.when) if take.when else None,
        "git": take.git,
    }
