// A preview's blocks, and the care that a button beside them needs.

import { button, element, rich } from "./dom.js";

const SETTLING_MILLISECONDS = 600;
const CHANGES = { "+": "good", "-": "bad", "@": "dim" };

export const capital = (words) => words.replace(/^./, (first) => first.toUpperCase());

export function block({ form, text, tone, label, rich: tree }) {
  if (tree) return element("div", "rich", ...rich(tree));
  if (form === "heading") return element("h3", `rule ${tone}`, text);
  if (form === "fact" || form === "speech") {
    return element("p", form, element("small", "", label), element("span", tone, text));
  }
  if (form === "diff") {
    return element("pre", "diff", ...text.split("\n").map((line) => element("div", CHANGES[line[0]] ?? "", line || " ")));
  }
  return form === "terminal" ? element("pre", "terminal", text) : element("p", `text ${tone}`, text);
}

export const atEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 8;

// Buttons that take no tap which began before they had stood still for a moment.
export class Steady {
  #since = 0;
  #pressed = null;
  #timer;

  constructor(box, changed) {
    this.changed = changed;
    box.addEventListener("pointerdown", () => (this.#pressed = performance.now()), true);
    box.addEventListener("keydown", () => (this.#pressed = null), true);
  }

  get settled() {
    return performance.now() >= this.#since;
  }

  unsettle() {
    this.#since = performance.now() + SETTLING_MILLISECONDS;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.changed, SETTLING_MILLISECONDS + 10);
  }

  guard(act) {
    return () => {
      const pressed = this.#pressed ?? performance.now();
      this.#pressed = null;
      if (pressed >= this.#since) act();
    };
  }
}

// Keeps the nodes while their looks stay, so that a redraw cannot swallow a tap.
export function setButtons(box, descriptions) {
  const looks = JSON.stringify(descriptions.map(({ label, first }) => [label, first]));
  if (box.dataset.looks !== looks) box.replaceChildren(...descriptions.map(button));
  box.dataset.looks = looks;
  descriptions.forEach(({ act, disabled }, at) => Object.assign(box.children[at], { onclick: act, disabled: !!disabled }));
}
