"""From "this action, on these items" to its result, for every front end."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.platform.problem import explain
from miadi_tui.backends.platform.source import Item
from miadi_tui.items import actions, common_actions
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.front_end import LACKING, Ability, Cancelled, FrontEnd
from miadi_tui.items.kinds import Offer, View, kind_of, view_of
from miadi_tui.items.rows import Heading
from miadi_tui.items.viewer import Viewer

REFRESH_SECONDS = 1.0
KEPT_UNDOS = 100
LEFT = "the item that was here has just left"


class MenuEntry(NamedTuple):
    action: Action
    label: str
    help: str
    steps: Sequence[tuple[Offer, list[Item]]] = ()
    refusal: str = ""  # why it is disabled
    footer: bool = False
    everywhere: bool = False
    left_out: int = 0  # selected items that it does not apply to
    move: Callable[[], object] | None = None  # in place of steps, for what a front end does by itself


class ActionResult(NamedTuple):
    state: Literal["done", "refused", "cancelled", "failed"]
    words: str


def _entry(offer: Offer, items: list[Item], refusal: str, everywhere: bool = False) -> MenuEntry:
    return MenuEntry(
        offer.action, offer.label, offer.help, [(offer, items)], refusal, offer.footer, everywhere
    )


def _refusal(offer: Offer, chosen: object, abilities: Collection[Ability]) -> str:
    return LACKING[offer.needs] if offer.needs and offer.needs not in abilities else offer.unless(chosen)


def _for_several(selected: Sequence[Item], abilities: Collection[Ability]) -> Iterator[MenuEntry]:
    """An action that takes several items gets them kind by kind. Any other is refused."""
    batches: dict[Action, dict[Offer, list[Item]]] = {}
    for item in selected:
        usable = {
            offer.action: offer
            for offer in reversed(kind_of(item).offers_on(item))
            if offer.many and not _refusal(offer, item, abilities)
        }
        for action, offer in usable.items():
            batches.setdefault(action, {}).setdefault(offer, []).append(item)
    for action, batch in batches.items():
        offer = next(iter(batch))
        label = offer.label if len(batch) == 1 else action.name
        left_out = len(selected) - sum(map(len, batch.values()))
        yield MenuEntry(
            action, label, offer.help, list(batch.items()), footer=offer.footer, left_out=left_out
        )
    one_only = f"that takes one item, and {len(selected)} are selected ({actions.CLEAR.key} clears them)"
    for kind, item in {kind_of(item): item for item in selected}.items():
        for offer in kind.offers_on(item):
            yield _entry(offer, [], "that applies to none of the selected items" if offer.many else one_only)


def entries(
    viewer: Viewer,
    abilities: Collection[Ability],
    view: View,
    items: Sequence[Item],
    everywhere: Iterable[Offer] = common_actions.common.offers,
) -> list[MenuEntry]:
    """One for each action: the nearest that is enabled, or else the nearest, with its reason. No I/O."""
    if len(items) == 1:
        offers = kind_of(items[0]).offers_on(items[0])
        found = [_entry(offer, [items[0]], _refusal(offer, items[0], abilities)) for offer in offers]
    else:
        found = list(_for_several(items, abilities))
    if viewer.undos:  # the last change is undone before the item's own mark
        found = [entry for entry in found if entry.action is not actions.UNDO]
    found += [_entry(offer, [], _refusal(offer, items, abilities)) for offer in view.offers]
    found += [_entry(offer, [], _refusal(offer, items, abilities), True) for offer in everywhere]
    chosen: dict[Action, MenuEntry] = {}
    for entry in found:
        if entry.action not in chosen or (
            chosen[entry.action].refusal and not entry.refusal and not entry.everywhere
        ):
            chosen[entry.action] = entry
    return list(chosen.values())


def refused(reason: str) -> ActionResult:
    return ActionResult("refused", f"Not now: {reason}.")


def perform(dialogue: Dialogue, screen: str, entry: MenuEntry) -> ActionResult:
    """Run its steps, note what can be undone, and have the sources that it touched read again. It blocks."""
    if entry.refusal:
        return refused(entry.refusal)
    said: list[str | None] = []
    result = ActionResult("done", "")
    try:
        for offer, items in entry.steps:
            said.append(offer.run(dialogue, items))
        if entry.left_out:
            said.append(f"That did not apply to {entry.left_out} of the selected items.")
    except Cancelled:
        result = ActionResult("cancelled", "")
    except Exception as error:
        result = ActionResult("failed", explain(error))
    if dialogue.changes:
        dialogue.undos.append(dialogue.changes)
        del dialogue.undos[:-KEPT_UNDOS]
    if not (entry.everywhere or all(offer.relayed for offer, _ in entry.steps)):
        dialogue.feeds.refresh({screen, *(kind_of(item).screen for item in dialogue.items)}, REFRESH_SECONDS)
    return result._replace(words=" ".join(filter(None, [*said, result.words])))


def act(viewer: Viewer, front: FrontEnd, screen: str, action: str, ids: Collection[str] = ()) -> ActionResult:
    """The action of that name, on those items of a screen: on all of them, or on none if one has left."""
    view, wanted = view_of(viewer.feeds, screen), set(ids)
    listed = view.content(viewer.feeds.readings, viewer.options).items
    items = [item for item in listed if item.id in wanted and not isinstance(item, Heading)]
    if wanted - {item.id for item in items}:
        return refused(LEFT)
    for entry in entries(viewer, front.abilities, view, items):
        if entry.action.name == action:
            return perform(Dialogue(viewer, front, items, len(items) > 1), screen, entry)
    return refused(f"{action} does nothing here")
