"""An agent's preview."""

from miadi_tui.backends.platform import clock, places, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import preview
from miadi_tui.items.preview import Block, Preview, fact, heading, text
from miadi_tui.items.terminals import timeline_blocks
from miadi_tui.items.terminals.agent_row import LOOKS
from miadi_tui.items.viewer import Viewer


def _facts(terminal: Terminal) -> list[Block]:
    facts = []
    if terminal.state:
        # Seconds would repaint a still pane for ever.
        age = (
            "" if not terminal.since else age if (age := clock.age(terminal.since))[-1] != "s" else "under 1m"
        )
        state = " · ".join(filter(None, (terminal.waiting_for, age, terminal.evidence)))
        facts.append(fact(terminal.state, state, LOOKS[terminal.state][1]))
    if terminal.failure:
        facts.append(fact("failed", terminal.failure, "bad"))
    if terminal.episode or terminal.team:
        team = f"team {terminal.team}" if terminal.episode and terminal.team else terminal.team
        facts.append(
            fact(
                "episode" if terminal.episode else "team", " · ".join(filter(None, (terminal.episode, team)))
            )
        )
    if not (terminal.episode and terminal.cwd.endswith(terminal.episode)):
        facts.append(fact("folder", places.shorten(terminal.cwd)))
    return facts


def preview_of(ui: Viewer, terminal: Terminal) -> Preview:
    blocks = _facts(terminal)
    if terminal.session_id and (ui.options.timeline or terminal.pane is None):
        blocks += [fact("session", terminal.session_id), *timeline_blocks.blocks(terminal)]
    elif terminal.pane:
        try:
            blocks += [heading("pane"), preview.terminal(tmux_screen.capture(terminal.pane))]
        except Problem as problem:
            blocks.append(text(str(problem), "warn"))
    return Preview(f"{terminal.address} · {terminal.label}", blocks)
