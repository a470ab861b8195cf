// The queue's cards. A tap on one only opens it, so a list that moves under the thumb decides nothing.

import { arrange, element, ui } from "./dom.js";

let drawn = new Map();

export function age(when, now) {
  if (!when) return "";
  const seconds = Math.abs(now / 1000 - when);
  const [size, unit] = [[86_400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= size) ?? [];
  if (!size) return "now";
  return `${Math.floor(seconds / size)}${unit}${when > now / 1000 ? " left" : ""}`;
}

function card({ id, stamp, row }, open) {
  if (!stamp) return element("li", "section", row.text);
  const top = element("span", "top", element("b", "", row.label), element("span", row.tone, `${row.shape} ${row.state}`), element("small", "", row.figures), element("time", ""));
  const face = element("button", "card", top, element("span", "gist", row.text));
  face.onclick = () => open(id);
  return element("li", "", face);
}

export function drawCards(cards, now, open) {
  const before = drawn;
  drawn = new Map();
  for (const each of cards) {
    const [looks, old] = [JSON.stringify(each.row), before.get(each.id)];
    drawn.set(each.id, old?.looks === looks ? old : { looks, node: card(each, open) });
    const time = drawn.get(each.id).node.querySelector("time");
    if (time) time.textContent = age(each.row.when, now);
  }
  arrange(ui.cards, [...drawn.values()].map(({ node }) => node));
}
