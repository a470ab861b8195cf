"""The phone's link and its pairing code, as QR codes, and the code that grants it the queue."""

from miadi_tui.backends.phone import address, pairing, queue_right, running_service, service_start
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import GAP, Block, fact, qr, text

_LONGEST = 106  # the most that a QR code of 21 lines holds, which is all the room at 80×24


def _page(ui: Dialogue, title: str, link: str, notes: list[Block]) -> None:
    if address.reaches_phone():
        ui.page(title, [qr(link), text(link), *notes])
    else:  # a phone could not open it
        ui.page(title, [text(link), *notes, text(address.why_local(), "warn")])


def show_link(ui: Dialogue, episode: str = "") -> None:
    ui.working("Checking the phone service…")
    ensured = service_start.serving(episode)
    link = ensured.link
    if len(link) > _LONGEST and ensured.state == "ours":
        link = address.short_link(episode)
    notes = [text(str(running_service.kit_problem()), "warn")] if ensured.state == "kit" else []
    _page(ui, "Scan to record on a paired phone", link, notes)


def show_pairing(ui: Dialogue, episode: str = "") -> None:
    ui.working("Checking the phone service…")
    offer = pairing.offer_on_service(episode)
    title = f"Scan to pair, or type {offer.code} · once, within {pairing.CODE_MINUTES} minutes"
    _page(ui, title, offer.link, [])


def grant_queue(ui: Dialogue) -> str | None:
    """The next step: pair a phone, grant the one that asks, or take the right back."""
    holder = queue_right.holder()
    if asking := queue_right.asking():
        blocks = [
            fact("code", asking.code, "strong"),
            fact("phone", asking.name),
            GAP,
            text("It will see all that awaits you, allow your agents' requests, and write to them."),
            text("Say no unless the phone in your hand shows this code.", "warn"),
            *([text(f"{holder.name} loses that right.")] if holder else []),
        ]
        ui.confirm("Let this phone see and answer Now?", blocks, "grant", careful=True)
        queue_right.grant(asking)
        return f"{asking.name} now sees and answers the queue."
    if holder:
        ui.confirm(f"Take Now away from {holder.name}?", [text("It can still record.")], "withdraw")
        queue_right.withdraw()
        return "No phone sees the queue now."
    if pairing.phones():
        return "No phone asks. Open Now on a paired phone and tap Ask, then press this key again."
    show_pairing(ui)
    return None
