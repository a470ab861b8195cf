"""An agent's preview: its conversation, its live pane or its timeline."""

from collections.abc import Sequence
from functools import lru_cache

from miadi_tui.backends.platform import clock, git, places, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import decode
from miadi_tui.backends.setup import first_steps
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import preview
from miadi_tui.items.preview import Block, Preview, fact, heading, text
from miadi_tui.items.terminals import exchange_blocks, queued_item, timeline_blocks
from miadi_tui.items.terminals.agent_row import LOOKS
from miadi_tui.items.viewer import Viewer


def _state(terminal: Terminal, evidence: str) -> list[Block]:
    # Seconds would repaint a still pane for ever.
    age = "" if not terminal.since else age if (age := clock.age(terminal.since))[-1] != "s" else "under 1m"
    words = " · ".join(filter(None, (terminal.waiting_for, age, evidence)))
    return [fact(terminal.state, words, LOOKS[terminal.state][1])] if terminal.state else []


def _facts(ui: Viewer, terminal: Terminal) -> list[Block]:
    facts = [fact("asks", terminal.asks, "warn")] if terminal.asks else []
    if terminal.state == "waiting" and (advice := first_steps.plugin_advice(terminal.kind)):
        facts.append(fact("setup", advice, "dim"))
    if terminal.failure:
        facts.append(fact("failed", terminal.failure, "bad"))
    if terminal.episode or terminal.team:
        team = f"team {terminal.team}" if terminal.episode and terminal.team else terminal.team
        facts.append(
            fact(
                "episode" if terminal.episode else "team", " · ".join(filter(None, (terminal.episode, team)))
            )
        )
    return [*facts, *queued_item.blocks(ui, terminal)]


def _pane(terminal: Terminal) -> list[Block]:
    try:
        return (
            [heading("pane"), preview.terminal(tmux_screen.capture(terminal.pane))] if terminal.pane else []
        )
    except Problem as problem:
        return [text(str(problem), "warn")]


@lru_cache(maxsize=128)
def _branch(folder: str, as_of: object) -> str:
    try:
        return decode(git.run(folder, "branch", "--show-current", timeout=1)).strip()
    except Problem:
        return ""


def _title(terminal: Terminal) -> str:
    branch = _branch(terminal.cwd, (terminal.since, terminal.changed)) if terminal.cwd else ""
    changed = "+{} −{}".format(*terminal.changed) if terminal.changed and any(terminal.changed) else ""
    in_episode = terminal.episode and terminal.cwd.endswith(terminal.episode)  # a fact names that
    folder = "" if in_episode else places.shorten(terminal.cwd)
    folder = folder if len(folder) <= 28 else f"…{folder[-27:]}"
    return " · ".join(filter(None, (terminal.label, folder, f"{branch} {changed}".strip())))


def views(terminal: Terminal) -> list[str]:
    """What there is to show, the usual one first."""
    has = {"talk": exchange_blocks.latest(terminal), "pane": terminal.pane, "timeline": terminal.session_id}
    return [view for view in has if has[view]] or ["pane"]


def chosen(ui: Viewer, offered: Sequence[str]) -> str:
    return ui.options.agent_view if ui.options.agent_view in offered else offered[0]


def preview_of(ui: Viewer, terminal: Terminal) -> Preview:
    view, title = chosen(ui, views(terminal)), _title(terminal)
    reason = terminal.evidence if terminal.state == "unknown" or not terminal.live else ""
    if view == "talk" and (latest := exchange_blocks.latest(terminal)):
        state = [] if terminal.state == "idle" else _state(terminal, reason)
        asking = _pane(terminal) if terminal.state == "waiting" else []  # a dialog is in no transcript
        return Preview(title, [*latest.blocks, *state, *_facts(ui, terminal), *asking], latest.earlier)
    blocks = [*_state(terminal, terminal.evidence if view == "timeline" else reason)]
    blocks += _facts(ui, terminal)
    if view == "pane":
        return Preview(title, [*blocks, *_pane(terminal)])
    blocks += [fact("folder", places.shorten(terminal.cwd)), fact("session", terminal.session_id)]
    return Preview(title, [*blocks, *timeline_blocks.blocks(terminal)])


def copy_of(terminal: Terminal) -> str:
    """Its last reply, or what names it if it has given none."""
    return exchange_blocks.last_exchange(terminal).reply or terminal.session_id or terminal.address
