"""Actions that every screen has, in any front end."""

from collections.abc import Sequence

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions, doctor_page
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Offers, kind_of

common = Offers()


@common.action(actions.UNDO, "undo", "Undo the last mark", footer=False)
def undo(ui: Dialogue) -> str:
    if not ui.undos:
        return "Nothing to undo."
    said = []
    for screen, take_back in reversed(ui.undos.pop()):
        said.append(take_back())
        ui.feeds.refresh([screen])
    return " ".join(said)


@common.action(
    actions.COPY, "copy", "Copy the text of this item, or of all those selected", footer=False, needs="copy"
)
def copy(ui: Dialogue) -> str:
    words = "\n\n".join(kind_of(item).copy(item) for item in ui.items)
    if not words:
        raise Problem("there is no text to copy here")
    ui.front.copy(words)
    return f"Copied {count(len(words), 'character')}."


@common.action(
    actions.SEARCH,
    "search",
    "Search takes, replies, diary, peer messages and conversations",
    footer=False,
    needs="find",
)
def search(ui: Dialogue) -> str | None:
    from miadi_tui.items.searching import search  # sqlite3 would slow the launch

    return search(ui)


def on_another_host(items: Sequence[Item]) -> str:
    """What a far row's host cannot do just now must not be done on this host instead."""
    return "that host has not answered yet" if any(each.id.startswith("host:") for each in items) else ""


@common.action(
    actions.NEW_AGENT, "new agent", "Start an agent in a new window", unless=on_another_host, footer=False
)
def new_agent(ui: Dialogue) -> str:
    from miadi_tui.items.new_agent import start  # it would slow the launch

    return start(ui)


@common.action(actions.DOCTOR, "doctor", "Check this host's set-up", footer=False)
def doctor(ui: Dialogue) -> None:
    doctor_page.show(ui)
