"""`o`: open a Miadi reference that the preview shows."""

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.references import opening, spelling
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.preview import Preview
from miadi_tui.items.rows import Row

_SIGNS = ("miadi-", "circle:", "ceremony:", "rise:")  # far quicker than the pattern, and asked at every key


def within(preview: Preview) -> list[str]:
    shown = (block.text for block in preview.blocks if any(map(block.text.lower().__contains__, _SIGNS)))
    return list(dict.fromkeys(found for words in shown for found in spelling.within(words)))


def open_one(ui: Dialogue, references: list[str]) -> str | None:
    rows = [(Row("", "", "plain", "", None, reference), reference) for reference in references]
    reference = ui.choose("Open", rows) if references[1:] else references[0]
    if pane := opening.session_here(reference):
        return ui.front.jump(pane, risky=True)
    if named := spelling.episode(reference):
        number, inside = named
        if (not inside and _items_of(ui, number)) or not opening.can_browse():
            open_episode(ui, number)
            return None
    ui.working(f"Opening {reference}…")
    opening.browse(reference)
    return f"Opened {reference}."


def _items_of(ui: Dialogue, number: int) -> list[Item]:
    # Every launch loads this module, and its first rows need at most one of these.
    from miadi_tui.backends.takes.source import TakesSource
    from miadi_tui.backends.terminals.source import TerminalsSource

    takes, panes = ui.snapshot(TakesSource), ui.snapshot(TerminalsSource)
    terminals = [*panes.terminals, *panes.lost] if panes else []
    items: list[Item] = [each for each in terminals if episodes.parts(each.episode)[0] == number]
    return items + [
        take for take in (takes.takes if takes else ()) if episodes.parts(take.episode.name)[0] == number
    ]


def open_episode(ui: Dialogue, number: int) -> None:
    if not (items := _items_of(ui, number)):
        raise Problem(f"episode {number} has no take and no terminal here")
    item = ui.choose(
        f"Episode {number}: terminals and takes", [(kind_of(each).row(each), each) for each in items]
    )
    ui.front.go(kind_of(item).screen, at=item.id)
