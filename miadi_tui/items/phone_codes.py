"""The phone's link and its pairing code, as QR codes."""

from miadi_tui.backends.phone import address, pairing, running_service, service_start
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import Block, qr, text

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
