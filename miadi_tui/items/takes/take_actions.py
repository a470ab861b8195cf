"""What the keys do to a take."""

from collections.abc import Sequence
from getpass import getuser

from miadi_tui.backends.chronicle import replies
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.phone import reply_delivery, service_start
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.takes import committing, heard_marks
from miadi_tui.items import actions, pushing
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import GAP, text
from miadi_tui.items.takes.take_item import kind

WAKE = actions.Action("wake", "w")


def _named(takes: Sequence[Take]) -> str:
    return count(len(takes), "take") if takes[1:] else takes[0].name


def _marking(ui: Dialogue, takes: Sequence[Take]) -> heard_marks.Marking:
    marking = heard_marks.Marking(lambda: ui.undoable("takes", undo))

    def undo() -> str:
        marking.undo()
        return f"Undone: {_named(takes)} {'are as they were' if takes[1:] else 'is as it was'}."

    return marking


def _waiting(take: Take) -> str:
    return f"this take is waiting ({take.reason})" if take.state == "waiting" else ""


def _heard(take: Take) -> str:
    settled = take.state == "delivered" and take.answered is not False
    return "it is already heard" if settled else _waiting(take)


@kind.batch(actions.MARK, "heard", "Mark heard: Mia will no longer wake on it", unless=_heard)
def mark_heard(ui: Dialogue, takes: list[Take]) -> str:
    _marking(ui, takes).apply(heard_marks.hear, takes)
    them = "them" if takes[1:] else "it"
    return actions.hinted(
        f"Marked {_named(takes)} heard: Mia will no longer wake on {them}.", f"{actions.UNDO.key} undoes."
    )


def _unheard(take: Take) -> str:
    return "it is unheard" if take.state == "unheard" else _waiting(take)


@kind.batch(actions.UNDO, "unhear", "Make it unheard, for the next listener", unless=_unheard, footer=False)
def mark_unheard(ui: Dialogue, takes: list[Take]) -> str:
    _marking(ui, takes).apply(heard_marks.unhear, takes)
    return f"Marked {_named(takes)} unheard, for the next listener."


def _not_failed(take: Take) -> str:
    return "" if take.job in ("failed", "retrying") else "no transcription of it has failed on this host"


@kind.action(actions.RETRY, "retry", "Transcribe it again", unless=_not_failed)
def retry(ui: Dialogue, take: Take) -> str:
    return service_start.transcribe_again(take.episode.name, take.name)


@kind.action(actions.REPLY, "reply", "Write a reply to the phone")
def reply(ui: Dialogue, take: Take) -> str:
    undelivered = None
    with ui.compose(take.id, f"Reply to {take.episode.label} · {take.name}") as words:
        ui.working("Sending…")
        try:
            where = reply_delivery.send(
                replies.new(take.episode.name, take.name, words, seat=f"{getuser()}@console")
            )
        except reply_delivery.Undelivered as problem:  # it is stored, so a kept draft would be sent twice
            undelivered = problem
    if take.state == "unheard":  # the user has dealt with it, so no listener should wake on it
        _marking(ui, [take]).apply(heard_marks.hear, [take])
    if undelivered:
        raise undelivered
    return f"The reply is {where}."


@kind.action(WAKE, "wake", "Have an agent in this episode listen, and hand this take over")
def wake_listener(ui: Dialogue, take: Take) -> str:
    from miadi_tui.backends.launching import starting  # the first rows do not wait for the terminals
    from miadi_tui.backends.launching.waking import LISTEN, Waking
    from miadi_tui.items import agent_panes, new_agent

    episode, waking = take.episode, Waking(take, _marking(ui, [take]))
    if waking.running_listener():
        return "Handed to the listener." if waking.owed else "A listener is already here."
    agents = agent_panes.in_episode(ui, episode.name)
    if idle := [agent for agent in agents if agent.state == "idle"]:
        chosen = agent_panes.choose(ui, idle, "Have this agent listen")
        ui.working("Sending…")
        waking.idle_agent(chosen)
        return f"Sent {chosen.kind.plugin_command(LISTEN)} to {chosen.address}."
    why = (
        "; ".join(f"{agent.address} is {agent.state}" for agent in agents) or "No agent works in this episode"
    )
    offer = f"An agent will listen in a new tmux window, in {episode.name}. You choose its command next."
    ui.confirm("Start a listener in a new window?", [text(f"{why}."), GAP, text(offer)], "open")
    launcher = new_agent.choose_launcher(ui, starting.habits(agent_panes.live(ui)).launchers)
    ui.working("Opening a window…")
    return f"Opened {waking.new_window(launcher).address}."


@kind.action(actions.OPEN, "pane", "Jump to a pane that works in this episode", needs="jump", footer=False)
def jump(ui: Dialogue, take: Take) -> str | None:
    from miadi_tui.items import agent_panes  # the first rows do not wait for the terminals

    if agents := agent_panes.in_episode(ui, take.episode.name):
        return agent_panes.jump(ui, agent_panes.choose(ui, agents, "Jump to"))
    ui.front.read_on()
    return f"No pane works in this episode. {WAKE.key} opens one."


_NO_COMMIT = {
    "committed": "it is already committed",
    "pushed": "it is already committed and pushed",
    "upstream": "it is already upstream, and not in the work tree",
    "none": "the chronicle is in no git repository",
}


@kind.batch(
    actions.COMMIT,
    "commit",
    "Commit its text files, and nothing else",
    unless=lambda take: _NO_COMMIT.get(take.git, ""),
)
def commit(ui: Dialogue, takes: list[Take]) -> str:
    ui.working("Committing…")
    ids = outbox.commit_each(takes, committing.commit)
    return actions.hinted(f"Committed {_named(takes)} as {', '.join(ids)}.", f"{actions.PUSH.key} pushes.")


def _no_repository(take: Take) -> str:
    return _NO_COMMIT["none"] if take.git == "none" else ""


@kind.action(
    actions.PUSH, "push", "List the chronicle's unpushed commits, then push them", unless=_no_repository
)
def push(ui: Dialogue, take: Take) -> str:
    return pushing.push(ui, committing.repository(take.episode))
