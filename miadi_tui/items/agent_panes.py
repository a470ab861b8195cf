"""An agent's pane, as any screen may use it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from miadi_tui.backends.launching import starting
from miadi_tui.backends.platform import tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.terminals import prompt_queue, prompting, seen_marks
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import row_of
from miadi_tui.items.preview import GAP, text
from miadi_tui.items.viewer import Viewer

unwritable = prompting.unwritable


def live(ui: Viewer) -> list[Terminal]:
    snapshot = ui.snapshot(TerminalsSource)
    return [terminal for terminal in snapshot.terminals if terminal.live] if snapshot else []


def in_episode(ui: Viewer, episode: str) -> list[Terminal]:
    """The agents at work in an episode, by its folder's name: idle ones first."""
    found = [terminal for terminal in live(ui) if terminal.pane and terminal.episode == episode]
    return sorted(found, key=lambda terminal: terminal.state != "idle")


def of_process(ui: Viewer, pid: int) -> Terminal | None:
    return next((terminal for terminal in live(ui) if terminal.pid == pid), None)


def shown_by(ui: Viewer, pid: int) -> str:
    """What that agent's pane shows, if it has one."""
    with suppress(Problem):
        if (agent := of_process(ui, pid)) and agent.pane:
            return tmux_screen.capture(agent.pane, colours=False)
    return ""


def choose(ui: Dialogue, agents: Sequence[Terminal], title: str) -> Terminal:
    """Asks only when there are several."""
    return ui.choose(title, [(row_of(agent), agent) for agent in agents]) if agents[1:] else agents[0]


def named(agents: Sequence[Terminal]) -> str:
    return count(len(agents), "agent") if agents[1:] else agents[0].label


def allow_shell(ui: Dialogue, agents: Sequence[Terminal], words: str) -> bool:
    """Whether the words are a shell command for any of them. If so, the user has agreed to that."""
    if shells := [agent for agent in agents if prompting.runs_in_shell(agent, words)]:
        why = "This text is no prompt: the agent runs it in a shell, and asks no permission."
        where = named(shells) if shells[1:] else shells[0].address
        ui.confirm(f"Run a shell command in {where}?", [text(why, "warn"), GAP, text(words)], "run")
    return bool(shells)


def write(ui: Dialogue, agents: Sequence[Terminal], words: str) -> str:
    """To each agent: now if it is idle, else queued. Returns the message for the user."""
    allowed = allow_shell(ui, agents, words)

    def to(agent: Terminal) -> str:
        try:
            return "Sent to" if prompt_queue.write(agent, words, shell_allowed=allowed) else "Queued for"
        except (prompting.NotTyped, prompting.Unconfirmed) as problem:
            if not agents[1:]:
                raise
            # A kept draft would go to all of them again, so this one's copy is kept in its queue.
            doubt = str(problem) if isinstance(problem, prompting.Unconfirmed) else ""
            prompt_queue.add(agent, words, shell_allowed=allowed, doubt=doubt)
            return "Not confirmed by" if doubt else "Queued for"

    ui.working("Sending…")
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(zip(pool.map(to, agents), agents, strict=True))
    return " ".join(
        f"{outcome} {named(those)}."
        for outcome in ("Sent to", "Queued for", "Not confirmed by")
        if (those := [agent for each, agent in outcomes if each == outcome])
    )


def draft_of(agents: Sequence[Terminal]) -> str:
    return "agent:" + " ".join(sorted(agent.session_id for agent in agents))


def compose(ui: Dialogue, agents: Sequence[Terminal], start: str = "") -> str:
    """Ask for the words, then `write` them. `start`, such as a quotation, is added to the draft."""
    title = f"To {named(agents)}"
    if not agents[1:]:
        title += f" in {agents[0].address}" + ("" if agents[0].state == "idle" else ", once it is idle")
    with ui.compose(draft_of(agents), title, start=start) as words:
        return write(ui, agents, words)


def unreachable(agent: Terminal) -> str:
    if agent.pane or agent.job:
        return ""
    return "it runs outside this tmux server" if agent.live else "it has no pane"


def jump(ui: Dialogue, agent: Terminal) -> str | None:
    if agent.pane is None:
        if refusal := unreachable(agent):
            raise Problem(refusal)
        ui.working(f"Opening {agent.label}…")
    pane = agent.pane or starting.attach(agent)
    finished = [agent] if agent.unseen == "done" else []
    seen_marks.mark(finished)  # first, since a console may end with its jump
    try:
        return ui.front.jump(pane, risky=agent.state == "waiting")
    except Exception:
        seen_marks.mark(finished, seen=False)
        raise
