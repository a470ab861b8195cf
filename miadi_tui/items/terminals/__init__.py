"""Terminals: every pane that holds or held an agent."""

from collections import Counter
from collections.abc import Sequence

from miadi_tui.backends.agents.registry import DEFAULT
from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.search.past_sessions import PastSource
from miadi_tui.backends.terminals.settings import GROUP
from miadi_tui.backends.terminals.terminal_records import Terminal, Terminals
from miadi_tui.items import actions
from miadi_tui.items.actions import Action
from miadi_tui.items.common_actions import on_another_host
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.feeds import Readings
from miadi_tui.items.kinds import Content, SystemView
from miadi_tui.items.rows import Heading
from miadi_tui.items.terminals import (  # noqa: F401 - each registers its kind or its actions
    agent_actions,
    agent_item,
    agent_reading,
    agent_row,
    failure_item,
    past_item,
    queued_item,
    restore_actions,
    steering_actions,
    turn_actions,
)
from miadi_tui.items.viewer import ViewOptions

# A narrow footer has room for the first few only.
_LEADING = (turn_actions.CONTINUE, actions.ALLOW, actions.REPLY, steering_actions.INTERRUPT, actions.MARK)
agent_item.kind.offers.sort(key=lambda offer: (*_LEADING, offer.action).index(offer.action))

REGROUP = Action("group", "v")
GROUPINGS = ("session", "team", "episode")


class TerminalsView(SystemView[Terminals]):
    name = "terminals"

    def content(self, readings: Readings, options: ViewOptions) -> Content:
        if options.past:
            return past_item.content(readings, (options.grouping or GROUP()) == "episode")
        content, prompts = super().content(readings, options), readings.get("prompts", Reading())
        here = queued_item.among(content.items, prompts.snapshot.queued if prompts.snapshot else ())
        hosts = readings.get("hosts", Reading())
        return content._replace(
            title=content.title + (" here" if hosts.snapshot and hosts.snapshot.hosts else ""),
            items=[*here, *(hosts.snapshot.terminals if hosts.snapshot else ())],
            problems=[*content.problems, *prompts.problems, *hosts.problems],
        )

    def reveal(self, item_id: str, options: ViewOptions) -> None:
        options.past = False

    def _group(self, terminal: Terminal, grouping: str) -> str:
        if grouping == "session":
            return terminal.pane.session if terminal.pane else ""
        return terminal.team if grouping == "team" else terminal.episode

    def items(self, snapshot: Terminals, options: ViewOptions) -> Sequence[Item]:
        grouping = options.grouping or GROUP()
        shown = [terminal for terminal in snapshot.terminals if terminal.state or options.all_panes]
        needy = {need.item.id for need in snapshot.needs}
        looks = list(agent_row.LOOKS)
        first = [*(each for each in shown if each.id in needy), *snapshot.lost]
        items: list[Item] = [*sorted(first, key=lambda each: looks.index(agent_row.look(each)))]
        groups: dict[str, list[Terminal]] = {}
        for each in shown:
            if each.id not in needy:
                groups.setdefault(self._group(each, grouping), []).append(each)

        def place(group: str) -> tuple[object, ...]:
            """A row on its own has no heading, so it goes above them all."""
            return len(groups[group]) > 1, not any(each.live for each in groups[group]), not group, group

        for group in sorted(groups, key=place):
            items += [Heading(group or f"no {grouping}")] if groups[group][1:] else []
            items += groups[group]
        return [snapshot.hooks, *items] if snapshot.hooks.failures else items

    def title(self, snapshot: Terminals, options: ViewOptions) -> str:
        states: Counter[str] = Counter(map(agent_row.look, (*snapshot.terminals, *snapshot.lost)))
        return (
            " · ".join(f"{state} {states[state]}" for state in agent_row.LOOKS if state and states[state])
            or "no agents"
        )

    def empty(self, snapshot: Terminals) -> str:
        if not snapshot.running:
            return f"No tmux server is running. Start one with `tmux`, and run `{DEFAULT.name}` in a pane."
        return (
            f"No pane holds an agent. Run `{DEFAULT.name}` in one, "
            f"or press {actions.SHOW_ALL.key} to see every pane."
        )


view = TerminalsView()


@view.action(REGROUP, "group", "Group by tmux session, team or episode")
def regroup(ui: Dialogue) -> str:
    if ui.options.past:
        by_episode = (ui.options.grouping or GROUP()) != "episode"
        ui.options.grouping = "episode" if by_episode else "session"
        return "Grouped by episode." if by_episode else "The latest first."
    ui.options.grouping = GROUPINGS[(GROUPINGS.index(ui.options.grouping or GROUP()) + 1) % len(GROUPINGS)]
    return f"Grouped by {ui.options.grouping}."


@view.action(past_item.HISTORY, "history", "Show past sessions, or the panes again")
def history(ui: Dialogue) -> None:
    ui.options.past = not ui.options.past
    if ui.options.past:
        ui.source(PastSource).wanted()


@view.action(actions.SHOW_ALL, "all panes", "Show or hide the panes without an agent")
def show_all(ui: Dialogue) -> str:
    ui.options.all_panes = not ui.options.all_panes
    return "Showing every pane." if ui.options.all_panes else "Showing agents only."


view.action(
    restore_actions.RESTORE,
    "restore",
    "Plan how to bring back the agents of the last crash",
    unless=on_another_host,
    footer=False,
)(restore_actions.restore_last)
view.action(
    restore_actions.RESTORE_EARLIER,
    "earlier crash",
    "Restore from an earlier crash or snapshot",
    unless=on_another_host,
    footer=False,
)(restore_actions.restore_earlier)
