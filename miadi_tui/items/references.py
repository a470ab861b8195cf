"""`o`: open a Miadi reference that the preview shows. tmux cannot, since the console holds the mouse."""

import re
import shutil

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform import child
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.takes.source import TakesSource
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.preview import Preview
from miadi_tui.items.rows import Row

OPENER = "miadi-chronicle-open"
OPENER_SECONDS = 15
_EPISODE = re.compile(r"miadi-chronicle://(?:ep)?([0-9]{1,9})(/.*|[?#].*)?")
_REFERENCE = r"\b(?:miadi-[a-z]+://|circle:)[\w%][\w%/.:?#=&~+-]*"


def within(preview: Preview) -> list[str]:
    shown = (block.text for block in preview.blocks if "miadi-" in block.text or "circle:" in block.text)
    return list(
        dict.fromkeys(found.rstrip(".,;:!?_") for words in shown for found in re.findall(_REFERENCE, words))
    )


def open_one(ui: Dialogue, references: list[str]) -> str | None:
    rows = [(Row("", "", "plain", "", None, reference), reference) for reference in references]
    reference = ui.choose("Open", rows) if references[1:] else references[0]
    episode, opener = _EPISODE.fullmatch(reference.rstrip("/")), shutil.which(OPENER)
    if episode and not (episode[2] and opener):
        _open_episode(ui, int(episode[1]))
        return None
    if opener is None:
        raise Problem(f"{reference} needs {OPENER}, which is not installed", "It comes with miadi-terminal.")
    ui.working(f"Opening {reference}…")
    if code := child.Background([opener, reference]).wait(OPENER_SECONDS):
        raise Problem(f"{OPENER} exited {code} for {reference}")
    return f"Opened {reference}."


def _open_episode(ui: Dialogue, number: int) -> None:
    takes, panes = ui.snapshot(TakesSource), ui.snapshot(TerminalsSource)
    terminals = [*panes.terminals, *panes.lost] if panes else []
    items: list[Item] = [each for each in terminals if episodes.parts(each.episode)[0] == number]
    items += [
        take for take in (takes.takes if takes else ()) if episodes.parts(take.episode.name)[0] == number
    ]
    if not items:
        raise Problem(f"episode {number} has no take and no terminal here")
    item = ui.choose(
        f"Episode {number}: terminals and takes", [(kind_of(each).row(each), each) for each in items]
    )
    ui.front.go(kind_of(item).screen, at=item.id)
