"""What the keys do to a take."""

import os
from collections.abc import Callable, Sequence
from getpass import getuser

from miadi_tui.backends.chronicle import episodes, listener_presence, replies
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.phone import service_start
from miadi_tui.backends.platform import outbox
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.takes import committing, heard_marks
from miadi_tui.items import actions, pushing
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import GAP, text
from miadi_tui.items.takes.take_item import kind

WAKE = actions.Action("wake", "w")
LISTEN = "/mia-listen"
Mark = Callable[[EpisodeReader, Sequence[str]], list[heard_marks.HeardMark]]


def _named(takes: Sequence[Take]) -> str:
    return count(len(takes), "take") if takes[1:] else takes[0].name


def _mark(ui: Dialogue, takes: Sequence[Take], mark: Mark) -> None:
    done: list[tuple[episodes.Episode, list[heard_marks.HeardMark]]] = []

    def undo() -> str:
        for episode, standings in done:
            heard_marks.restore(_reader(episode), standings)
        return f"Undone: {_named(takes)} {'are as they were' if takes[1:] else 'is as it was'}."

    for episode in dict.fromkeys(take.episode for take in takes):
        done.append(
            (episode, mark(_reader(episode), [take.key for take in takes if take.episode == episode]))
        )
        if len(done) == 1:  # what is done can be undone, even if a later episode fails
            ui.undoable("takes", undo)


def _reader(episode: episodes.Episode) -> EpisodeReader:
    reader = EpisodeReader(episode)
    reader.read()
    return reader


def _waiting(take: Take) -> str:
    return f"this take is waiting ({take.reason})" if take.state == "waiting" else ""


def _heard(take: Take) -> str:
    settled = take.state == "delivered" and take.answered is not False
    return "it is already heard" if settled else _waiting(take)


@kind.batch(actions.MARK, "heard", "Mark heard: Mia will no longer wake on it", unless=_heard)
def mark_heard(ui: Dialogue, takes: list[Take]) -> str:
    _mark(ui, takes, heard_marks.hear)
    them = "them" if takes[1:] else "it"
    return f"Marked {_named(takes)} heard: Mia will no longer wake on {them}. {actions.UNDO.key} undoes."


def _unheard(take: Take) -> str:
    return "it is unheard" if take.state == "unheard" else _waiting(take)


@kind.batch(actions.UNDO, "unhear", "Make it unheard, for the next listener", unless=_unheard, footer=False)
def mark_unheard(ui: Dialogue, takes: list[Take]) -> str:
    _mark(ui, takes, heard_marks.unhear)
    return f"Marked {_named(takes)} unheard, for the next listener."


def _not_failed(take: Take) -> str:
    return "" if take.job in ("failed", "retrying") else "no transcription of it has failed on this host"


@kind.action(actions.RETRY, "retry", "Transcribe it again", unless=_not_failed)
def retry(ui: Dialogue, take: Take) -> str:

    return service_start.transcribe_again(take.episode.name, take.name)


@kind.action(actions.REPLY, "reply", "Write a reply to the phone")
def reply(ui: Dialogue, take: Take) -> str:
    from miadi_tui.backends.phone import reply_delivery

    undelivered = None
    with ui.compose(take.id, f"Reply to {take.episode.label} · {take.name}") as words:
        ui.working("Sending…")
        try:
            where = reply_delivery.send(
                replies.new(take.episode.name, take.name, words, seat=f"{getuser()}@console")
            )
        except reply_delivery.Undelivered as problem:  # it is stored, so a kept draft would be sent twice
            undelivered = problem
    if undelivered:
        raise undelivered
    return f"The reply is {where}."


@kind.action(WAKE, "wake seat", "Have an agent in this episode listen, and hand this take over")
def wake_seat(ui: Dialogue, take: Take) -> str:
    from miadi_tui.items import agent_panes

    episode = take.episode
    if not episode.is_local:
        raise Problem(f"{episode.name} is only on {take.source}", "Merge that to get its folder.")
    owed = take.unanswered or take.state == "baseline"

    def hand_over() -> None:
        if owed:
            _mark(ui, [take], heard_marks.unhear)

    if listener_presence.read(episode.name).state == "listening":
        hand_over()
        return "Handed to the seat that is listening." if owed else "A seat is already listening here."
    agents = agent_panes.in_episode(ui, episode.name)
    if idle := [agent for agent in agents if agent.state == "idle"]:
        seat = agent_panes.choose(ui, idle, f"Send {LISTEN} to")
        inside = (found := episodes.around(seat.cwd)) and found.path == os.path.realpath(episode.path)
        hand_over()
        agent_panes.send(ui, seat, LISTEN if inside else f"{LISTEN} {episode.name}")
        return f"Sent {LISTEN} to {seat.address}."
    why = (
        "; ".join(f"{agent.address} is {agent.state}" for agent in agents) or "No agent works in this episode"
    )
    offer = f"A new tmux window in {episode.name} will run Claude Code with {LISTEN}."
    ui.confirm("Open a seat in a new window?", [text(f"{why}."), GAP, text(offer)], "open")
    ui.working("Opening a window…")
    hand_over()
    return f"Opened {agent_panes.open_agent(episode.path, LISTEN, name=f'mia-{episode.label}').address}."


@kind.action(actions.OPEN, "pane", "Jump to a pane that works in this episode", needs="jump", footer=False)
def jump(ui: Dialogue, take: Take) -> str | None:
    from miadi_tui.items import agent_panes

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
    return f"Committed {_named(takes)} as {', '.join(ids)}. {actions.PUSH.key} pushes."


def _no_repository(take: Take) -> str:
    return _NO_COMMIT["none"] if take.git == "none" else ""


@kind.action(
    actions.PUSH, "push", "List the chronicle's unpushed commits, then push them", unless=_no_repository
)
def push(ui: Dialogue, take: Take) -> str:
    return pushing.push(ui, committing.repository(take.episode))
