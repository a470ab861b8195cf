// Draws the conversation from plain descriptions, and keeps what is new in sight.

import { arrange, button, element, link, rich, ui, when } from "./dom.js";

const drawn = new Map();
let unseen = null; // the id of a reply that came while the user was reading elsewhere

function bar(progress) {
  const filled = element("span", "");
  if (progress !== true) filled.style.width = `${Math.max(4, progress * 100)}%`;
  return element("div", progress === true ? "bar endless" : "bar", filled);
}

function card({ label, url, href }) {
  const shown = [element("b", "", label), element("small", "", href && URL.canParse?.(href) ? new URL(href).host : url)];
  return href ? link(href, ...shown) : element("span", "", ...shown);
}

function bubble({ kind, who, at, text, tree, spoken, related, note, tone = "", progress = null, corner, actions = [] }) {
  return element(
    "li",
    kind,
    element("div", "who", element("b", "", who), when(at), corner && button(corner)),
    text && (tree ? element("div", "words rich", ...rich(tree)) : element("p", "words", text)),
    spoken && element("p", text ? "words spoken" : "words", spoken),
    related?.length && element("div", "related", ...related.map(card)),
    progress !== null && bar(progress),
    note && element("p", `note ${tone}`, note),
    actions.length && element("div", "actions", ...actions.map(button)),
  );
}

// To its end, or to its first line if it is taller than the screen.
export function reveal(id) {
  const node = drawn.get(id)?.node;
  node?.scrollIntoView({ block: node.offsetHeight > ui.scroller.clientHeight - 32 ? "start" : "nearest" });
}

function pointToUnseen() {
  const [box, view] = [drawn.get(unseen)?.node.getBoundingClientRect(), ui.scroller.getBoundingClientRect()];
  if (!box || (box.top < view.bottom - 60 && box.bottom > view.top + 60)) unseen = null;
  ui.unseen.hidden = !unseen;
}

// Only what changed is redrawn, so a selection or a place in a long reply is kept.
export function draw(bubbles) {
  const { thread: list, scroller } = ui;
  const opening = ![...drawn.keys()].some((id) => bubbles.some((each) => each.id === id));
  const atEnd = opening || scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
  const before = new Map(drawn);
  drawn.clear();
  for (const description of bubbles) {
    const [looks, old] = [JSON.stringify(description), before.get(description.id)];
    drawn.set(description.id, old?.looks === looks ? old : { looks, node: bubble(description) });
  }
  arrange(list, [...drawn.values()].map(({ node }) => node));
  const last = bubbles.at(-1);
  const reply = !opening && bubbles.findLast(({ id, kind }) => kind === "reply" && !before.has(id));
  const grew = last && before.get(last.id) !== drawn.get(last.id) && !(last.kind === "reply" && before.has(last.id));
  if (atEnd && (reply || grew)) reveal((reply || last).id);
  if (reply) unseen = reply.id;
  pointToUnseen();
}

ui.scroller.addEventListener("scroll", pointToUnseen, { passive: true });
ui.unseen.onclick = () => reveal(unseen);
