// One open item: its preview, with its actions under the thumb. A newly opened one takes no tap at first.

import { atEnd, block, capital, setButtons, Steady } from "./blocks.js";
import { ui } from "./dom.js";

const MOST_BUTTONS = 4;
const CLEARING = ["continue", "mark"]; // these clear an item, so they come before those that only show more

export const usable = ({ refusal, needs, of }) => !refusal && !needs && of !== "everywhere";

export class ItemView {
  id = null;
  card = null; // as it was when the preview on screen was asked for
  session = null; // in which its stamp has a meaning
  title = "";
  read = false;
  #looks = "";

  // `act` gets an offer, and `more` those that have no button.
  constructor({ act, more, changed }) {
    Object.assign(this, { act, more });
    this.steady = new Steady(ui.offers, changed);
    ui.preview.addEventListener("scroll", () => (this.read ||= atEnd(ui.preview)), { passive: true });
    addEventListener("resize", () => this.steady.unsettle());
  }

  open(id) {
    [this.id, this.card, this.title, this.read, this.#looks] = [id, null, "", false, ""];
    ui.preview.replaceChildren();
  }

  show(card, { title, blocks, earlier }, session) {
    const looks = JSON.stringify([blocks, earlier, card.offers]);
    const following = earlier && this.#looks && atEnd(ui.preview);
    const opening = !this.#looks;
    [this.card, this.title, this.session] = [card, title, session];
    if (looks === this.#looks) return;
    this.#looks = looks;
    const latest = blocks.map(block);
    ui.preview.replaceChildren(...(earlier ?? []).map(block).reverse(), ...latest);
    this.steady.unsettle();
    this.draw(false); // the buttons take their room before anything is measured
    if (opening) ui.preview.scrollTop = earlier && latest[0] ? latest[0].offsetTop - ui.preview.offsetTop - 12 : 0;
    if (following) ui.preview.scrollTop = ui.preview.scrollHeight;
    this.read = !ui.item.hidden && ui.preview.clientHeight > 0 && atEnd(ui.preview);
  }

  draw(ready) {
    const offers = (this.card?.offers ?? []).filter(usable).sort((a, b) => b.footer - a.footer);
    const rank = (offer) => (offer === offers[0] ? 2 : +CLEARING.includes(offer.action));
    const worthy = offers.filter(({ footer }) => footer).sort((a, b) => rank(b) - rank(a));
    const fits = offers.filter(({ footer, of }) => footer || of === "item");
    const shown = fits.length <= MOST_BUTTONS ? fits : worthy.slice(0, MOST_BUTTONS - 1);
    const buttons = shown.map((offer, at) => ({
      label: capital(offer.label),
      first: !at && offer.of === "item",
      act: () => this.act(offer),
    }));
    if (shown !== fits) buttons.push({ label: "More", act: () => this.more(fits.filter((each) => !shown.includes(each))) });
    const disabled = !ready || !this.steady.settled;
    setButtons(ui.offers, buttons.reverse().map((each) => ({ ...each, disabled, act: this.steady.guard(each.act) })));
  }
}
