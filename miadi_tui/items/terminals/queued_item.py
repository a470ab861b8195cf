"""A prompt that waits for its agent: its row, its preview, and what the keys do to it."""

from collections.abc import Sequence

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count, one_line
from miadi_tui.backends.terminals import prompt_queue, prompting
from miadi_tui.backends.terminals.prompt_source import PromptsSource, Queued
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import actions, agent_panes
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind, row_of
from miadi_tui.items.preview import GAP, Block, Preview, fact, text
from miadi_tui.items.rows import Heading, Row, Tone
from miadi_tui.items.viewer import Viewer

_LOOKS: dict[str, tuple[str, Tone]] = {
    "queued": ("↳", "dim"),
    "sending": ("↳", "info"),
    "unsent": ("✗", "bad"),
    "unsure": ("?", "warn"),
}


def _row(queued: Queued) -> Row:
    shape, tone = _LOOKS[queued.state]
    return Row(shape, queued.state, tone, queued.prompt.name, queued.prompt.at, one_line(queued.prompt.text))


def _preview(ui: Viewer, queued: Queued) -> Preview:
    why = queued.reason or "it is typed when the agent is next idle"
    state = fact(queued.state, why, "warn" if queued.reason else "plain")
    return Preview(f"To {queued.prompt.name}", [state, GAP, text(queued.prompt.text)])


kind = Kind(Queued, "terminals", row=_row, preview=_preview, copy=lambda queued: queued.prompt.text)


def _of(ui: Viewer, terminal: Terminal) -> list[Queued]:
    snapshot = ui.snapshot(PromptsSource)
    every = snapshot.queued if snapshot else ()
    return [each for each in every if each.prompt.session_id == terminal.session_id]


def blocks(ui: Viewer, terminal: Terminal) -> list[Block]:
    """For an agent's preview."""
    return [fact(each.state, one_line(each.prompt.text, 200), "accent") for each in _of(ui, terminal)]


def among(items: Sequence[Item], queued: Sequence[Queued]) -> list[Item]:
    """Each prompt under its agent, and last those whose agent does not run."""
    left, found = list(queued), list[Item]()
    for item in items:
        found.append(item)
        if left and isinstance(item, Terminal) and item.live:
            found += [each for each in left if each.prompt.session_id == item.session_id]
            left = [each for each in left if each.prompt.session_id != item.session_id]
    return [*found, Heading("prompts without an agent"), *left] if left else found


@kind.action(actions.EDIT, "edit", "Change this prompt. It waits while you do")
def edit(ui: Dialogue, queued: Queued) -> str:
    with prompt_queue.holding(queued.prompt.key) as prompt:
        if prompt.stage and not (prompt.doubt or prompt.obstacle) and queued.address:
            raise Problem("that prompt is being typed")
        with ui.compose(queued.id, f"Queued for {prompt.name}", start=prompt.text, once=True) as words:
            agents = [each for each in agent_panes.live(ui) if each.session_id == prompt.session_id]
            allowed = agent_panes.allow_shell(ui, agents, words)
            words = prompting.cleaned(agents[0], words, allowed) if agents else words
            prompt_queue.renew(prompt, text=words, shell_allowed=allowed)
    return f"Changed, and queued for {prompt.name}."


def edit_for(ui: Dialogue, terminal: Terminal) -> str | None:
    if not (queued := _of(ui, terminal)):
        raise Problem("no prompt is queued for this agent")
    return edit(ui, ui.choose("Edit", [(row_of(each), each) for each in queued]) if queued[1:] else queued[0])


@kind.batch(actions.DISMISS, "drop", "Take it out of the queue")
def drop(ui: Dialogue, chosen: list[Queued]) -> str:
    dropped: list[tuple[prompt_queue.StoredPrompt, int]] = []

    def undo() -> str:
        for prompt, place in reversed(dropped):
            prompt_queue.put_back(prompt, place)
        return f"Queued {count(len(dropped), 'prompt')} again."

    for queued in reversed(chosen):  # or dropping the first would let the second be typed
        with prompt_queue.holding(queued.prompt.key) as prompt:
            dropped.append((prompt, prompt_queue.remove(prompt)))
        if len(dropped) == 1:
            ui.undoable("terminals", undo)
    return actions.hinted(f"Dropped {count(len(dropped), 'prompt')}.", f"{actions.UNDO.key} undoes it.")


def _on_its_way(queued: Queued) -> str:
    return "" if queued.state == "unsure" or not queued.address else "it is still queued"


@kind.action(actions.RETRY, "send again", "Queue it again, or for another agent", unless=_on_its_way)
def send_again(ui: Dialogue, queued: Queued) -> str:
    agents = [each for each in agent_panes.live(ui) if not agent_panes.unwritable(each)]
    if not queued.address:  # the list of agents may not know yet that its own has ended
        agents = [each for each in agents if each.session_id != queued.prompt.session_id]
    if not agents:
        raise Problem("no agent is running")
    own = next((each for each in agents if each.session_id == queued.prompt.session_id), None)
    own = own if queued.address else None  # the list of panes may not have seen it end yet
    agent = own or ui.choose("Send it to", [(row_of(each), each) for each in agents])
    with prompt_queue.holding(queued.prompt.key) as prompt:
        allowed = agent_panes.allow_shell(ui, [agent], prompt.text)
        prompt_queue.renew(prompt, agent, shell_allowed=allowed)
    return f"Queued for {agent.name or agent.address}."


@kind.action(actions.OPEN, "jump", "Jump to its agent's pane", needs="jump")
def jump(ui: Dialogue, queued: Queued) -> str | None:
    for agent in agent_panes.live(ui):
        if agent.session_id == queued.prompt.session_id:
            return agent_panes.jump(ui, agent)
    raise Problem("its session no longer runs in a pane")
