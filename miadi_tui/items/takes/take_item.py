"""A take as a row, and as a preview."""

import os
from collections.abc import Iterator

from miadi_tui.backends.chronicle import episode_reader, listener_presence
from miadi_tui.backends.chronicle.bundle import Bundle, Output
from miadi_tui.backends.chronicle.take import Shown, Take
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.takes.source import TakesSource
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import GAP, Block, Preview, fact, heading, text
from miadi_tui.items.rows import Row, Tone
from miadi_tui.items.viewer import Viewer

_LOOKS: dict[Shown, tuple[str, Tone, str]] = {
    "unheard": ("●", "accent", ""),
    "unanswered": ("◆", "warn", "a listener was woken, and no reply came"),
    "answering": ("◇", "info", "the listener that was woken is still at work"),
    "failed": ("✗", "bad", ""),
    "waiting": ("◐", "warn", ""),
    "delivered": ("✓", "dim", ""),
    "baseline": ("○", "plain", "from before the first listen, so no listener wakes on it"),
}
_LANGUAGES = {"en": "English", "fr": "French", "es": "Spanish", "de": "German"}


def _row(take: Take) -> Row:
    shape, tone, _ = _LOOKS[state := take.shown]
    return Row(shape, state, tone, take.episode.label, take.when, take.reason or take.text or "(no words)")


def _words(take: Take) -> str:
    # Whole texts stay in the index until a filter asks; that happens off the UI thread.
    outputs = (episode_reader.indexed_bundle(take) or Bundle()).outputs
    return " ".join([take.name, take.episode.name, take.episode.title, *(each.text for each in outputs)])


def _where(ui: Viewer, take: Take) -> Block:
    if take.git == "upstream" and os.path.isdir(os.path.join(take.episode.captures, take.name)):
        return fact("where", f"on {take.source}; the work tree's copy differs", "warn")
    snapshot = ui.snapshot(TakesSource)
    remote = snapshot.clone.tracked.name if snapshot and snapshot.clone.tracked else ""
    places: dict[str, tuple[str, Tone]] = {
        "upstream": (f"on {take.source} only, not merged here", "plain"),
        "uncommitted": ("work tree, not committed", "warn"),
        "committed": ("work tree, committed, not pushed", "warn")
        if remote
        else ("work tree, committed", "plain"),
        "pushed": (f"work tree, committed and pushed to {remote or 'upstream'}", "plain"),
        "none": ("work tree, in no git repository", "plain"),
    }
    return fact("where", *places[take.git])


def _listener(ui: Viewer, take: Take) -> Block:
    from miadi_tui.items import agent_panes  # the first rows do not wait for the terminals

    listener = listener_presence.read(take.episode.name)
    state = "away" if listener.state == "answering" and take.unanswered else listener.state
    words = {
        "away": "none",
        "listening": f"listening, for {clock.age(listener.since)}",
        "answering": "answering",
        "answered": "has just answered",
    }[state]
    if panes := [agent.address for agent in agent_panes.in_episode(ui, take.episode.name)]:
        words += f" · {', '.join(panes[:3])} {'work' if panes[1:] else 'works'} here"
    return fact("listener", words, "plain" if state == "away" else "good")


def _facts(ui: Viewer, take: Take, bundle: Bundle) -> Iterator[Block]:
    _, tone, meaning = _LOOKS[state := take.shown]
    if take.reason:
        yield fact("waiting", take.reason, tone)
    else:
        words = ": ".join(filter(None, (state, meaning))) + (", answered" if take.answered else "")
        yield fact("state", words, "plain" if tone == "dim" else tone)
    if take.when:
        yield fact("recorded", clock.local(take.when))
    if not bundle.reason and bundle.outputs:
        yield fact("receipts", f"verified for {count(len(bundle.outputs), 'text')}", "good")
    yield _where(ui, take)
    yield _listener(ui, take)


def _spoken(output: Output) -> list[Block]:
    words = text(output.text) if output.text else text("(no words)", "dim")
    return [heading(_LANGUAGES.get(output.language, output.language)), words]


def _replies(take: Take) -> Iterator[Block]:
    for reply in episode_reader.replies_to(take) if take.answered else ():
        at = clock.parse(reply.at)
        yield heading(" · ".join(filter(None, ("Reply", reply.seat, clock.local(at) if at else ""))), "info")
        yield text(reply.text)


def _preview(ui: Viewer, take: Take) -> Preview:
    if snapshot := ui.snapshot(TakesSource):
        snapshot.recheck(take)
    bundle, episode = episode_reader.bundle_of(take), take.episode
    blocks = list(_facts(ui, take, bundle))
    texts = [_spoken(each) for each in sorted(bundle.outputs, key=lambda output: output.language != "en")]
    blocks += texts[0] if texts else []
    try:
        blocks += _replies(take)
    except (Problem, OSError) as error:
        blocks += [GAP, text(explain(error), "warn")]
    blocks += [block for other in texts[1:] for block in other]
    name = f"{episode.label} {episode.slug}" if episode.number is not None else episode.name
    return Preview(f"{name.strip()} · {take.name}", blocks)


def _copy(take: Take) -> str:
    bundle = episode_reader.bundle_of(take)
    return bundle.english or "\n\n".join(output.text for output in bundle.outputs) or take.reason


kind = Kind(Take, "takes", row=_row, preview=_preview, words=_words, copy=_copy)
