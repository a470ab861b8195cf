"""Takes: what was spoken into the phone, in every episode, and whether it has been heard."""

from collections.abc import Sequence

from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.takes.source import Takes
from miadi_tui.items import actions
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import SystemView
from miadi_tui.items.takes import take_actions  # noqa: F401 - registers the kind and its actions
from miadi_tui.items.viewer import ViewOptions

PHONE_LINK, PAIR = actions.Action("phone_link", "L"), actions.Action("pair_phone", "P")
GRANT = actions.Action("grant_phone", "Q")


class TakesView(SystemView[Takes]):
    name = "takes"

    def items(self, snapshot: Takes, options: ViewOptions) -> Sequence[Item]:
        groups = snapshot.groups
        listed = groups if options.baseline else groups._replace(baseline=[])
        return [take for group in listed for take in group]

    def title(self, snapshot: Takes, options: ViewOptions) -> str:
        groups = snapshot.groups
        counts = {
            "unheard": len(groups.unheard),
            "unanswered": len(groups.unanswered),
            "answering": len(groups.answering),
            "waiting": len(groups.waiting),
            "delivered": len(groups.delivered),
            "baseline": len(groups.missed) + (len(groups.baseline) if options.baseline else 0),
        }
        parts = [f"{state} {number:,}" for state, number in counts.items() if number]
        return " · ".join([*(["reading…"] if snapshot.unread else []), *parts]) or "takes"

    def empty(self, snapshot: Takes) -> str:
        if snapshot.unread:
            return "Reading…"
        if old := len(snapshot.groups.baseline):
            return (
                f"Nothing new. {actions.SHOW_ALL.key} shows the baseline: {count(old, 'take')} from before."
            )
        return f"No takes in {places.shorten(snapshot.root)} yet. {PAIR.key} pairs a phone to record one."

    def status(self, snapshot: Takes) -> str:
        tracked, fetched = snapshot.clone.tracked, snapshot.clone.fetched
        if tracked is None or not fetched.tried:
            return ""
        return f"{tracked.remote} " + (
            "unreachable" if fetched.error else f"{clock.age(fetched.succeeded)} ago"
        )

    def reveal(self, item_id: str, options: ViewOptions) -> None:
        options.baseline |= item_id.startswith("take:")


view = TakesView()


def _episode(ui: Dialogue) -> str:
    return next((item.episode.name for item in ui.items if isinstance(item, Take)), "")


@view.action(
    actions.SHOW_ALL, "baseline", "Show or hide the takes from before the first listen", footer=False
)
def toggle_baseline(ui: Dialogue) -> str:
    ui.options.baseline = not ui.options.baseline
    return "The baseline is shown, last." if ui.options.baseline else "The baseline is hidden."


@view.action(PHONE_LINK, "phone", "Show the recorder's link for this episode as a QR code", footer=False)
def phone_link(ui: Dialogue) -> None:
    from miadi_tui.items import phone_codes  # the first rows do not wait for the phone service

    phone_codes.show_link(ui, _episode(ui))


@view.action(PAIR, "pair", "Pair a phone, with a single-use QR code", footer=False)
def pair_phone(ui: Dialogue) -> None:
    from miadi_tui.items import phone_codes  # the first rows do not wait for the phone service

    phone_codes.show_pairing(ui, _episode(ui))


# Here and not on Now, because no phone and no other host is served this screen.
@view.action(GRANT, "phone's Now", "Let a phone see and answer the queue, or end that", footer=False)
def grant_phone(ui: Dialogue) -> str | None:
    from miadi_tui.items import phone_codes  # the first rows do not wait for the phone service

    return phone_codes.grant_queue(ui)
