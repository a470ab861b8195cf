"""Interrupt, stop, fork and restart: for the agent under the cursor, or for all those selected."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from miadi_tui.backends.launching import steering
from miadi_tui.backends.platform import drafts
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.restore import pane_survey
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import actions, agent_panes
from miadi_tui.items.actions import Action
from miadi_tui.items.agent_panes import named
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import GAP, Block, text
from miadi_tui.items.terminals.agent_item import kind

INTERRUPT, FORK = Action("interrupt", "i", abrupt=True), Action("fork", "F")
_AT_ONCE = 4  # each start takes a core for a moment


def _each(agents: Sequence[Terminal], act: Callable[[Terminal], object], done: str) -> str:
    """One that fails does not stop the others."""

    def tried(agent: Terminal) -> str:
        try:
            act(agent)
        except (Problem, OSError) as error:
            return f"{agent.label} in {agent.address}: {explain(error)}"
        return ""

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        failures = list(pool.map(tried, agents))
    worked = [agent for agent, failure in zip(agents, failures, strict=True) if not failure]
    said = " ".join(filter(None, (f"{done} {named(worked)}." if worked else "", *failures)))
    if any(failures):
        raise Problem(said)
    return said


def _listed(agents: Sequence[Terminal], what: str) -> list[Block]:
    lines = [
        text(f"{agent.label} in {agent.address}")
        if agent.state == "idle"
        else text(f"{agent.label} in {agent.address} is {agent.state}: its turn is cut short", "warn")
        for agent in sorted(agents, key=lambda agent: agent.state == "idle")
    ]
    return [text(what), GAP, *lines]


def _not_running(terminal: Terminal) -> str:
    return "" if terminal.live else "no agent runs in this pane"


def _not_at_work(terminal: Terminal) -> str:
    return agent_panes.unwritable(terminal) or ("it is idle" if terminal.state == "idle" else "")


@kind.batch(INTERRUPT, "interrupt", "End its turn now, as Esc does in its pane", unless=_not_at_work)
def interrupt(ui: Dialogue, agents: list[Terminal]) -> str:
    taken_back = []

    def one(agent: Terminal) -> None:
        if words := steering.interrupt(agent):
            about = agent_panes.draft_of([agent])
            drafts.keep(about, f"{words}\n\n{drafts.read(about)}".strip())
            taken_back.append(agent)

    ui.working("Interrupting…")
    said = _each(agents, one, "Interrupted")
    hint = f"{actions.REPLY.key} has the unanswered prompt as a draft."
    return actions.hinted(said, hint) if taken_back else said


@kind.batch(
    actions.DISMISS, "stop", "End the agent, and keep its conversation", unless=_not_running, footer=False
)
def stop(ui: Dialogue, agents: list[Terminal]) -> str:
    what = actions.hinted("The conversation is kept.", f"{actions.RETRY.key} resumes it.")
    ui.confirm(f"Stop {named(agents)}?", _listed(agents, what), "stop")
    ui.working("Stopping…")
    return _each(agents, steering.stop, "Stopped")


@kind.batch(
    actions.RETRY, "restart", "Start it anew, with the same conversation", unless=_not_running, footer=False
)
def restart(ui: Dialogue, agents: list[Terminal]) -> str:
    what = "The conversation and the permission mode are kept. Commands left running in the background end."
    ui.confirm(f"Restart {named(agents)}?", _listed(agents, what), "restart")
    ui.working("Restarting…")
    return _each(agents, steering.restart, "Restarted")


@kind.batch(
    FORK, "fork", "Start a second agent on a copy of its conversation", unless=_not_running, footer=False
)
def fork(ui: Dialogue, agents: list[Terminal]) -> str:
    what = "A new window gets a copy of the conversation, in the same folder. The original goes on."
    blocks = [text(what), GAP, *(text(f"{agent.label} in {agent.address}") for agent in agents)]
    if len(agents) > pane_survey.room():
        blocks.insert(1, text("This machine is short of memory for that.", "warn"))
    ui.confirm(f"Fork {named(agents)}?", blocks, "fork")
    ui.working("Forking…")
    opened: list[str] = []
    said = _each(agents, lambda agent: opened.append(steering.fork(agent).address), "Forked")
    return f"{said} Opened {', '.join(sorted(opened))}."
