// Now: the console's queue, previews and actions, as the service's session tells them.

import { sentence } from "./api.js";
import { capital, setButtons } from "./blocks.js";
import { button, element, ui } from "./dom.js";
import * as gate from "./gate.js";
import { ItemView, usable } from "./item_view.js";
import * as notices from "./notices.js";
import { age, drawCards } from "./queue_list.js";
import * as sheet from "./sheet.js";
import { Wire } from "./wire.js";

const SCREEN = "now";
const LIVE_MILLISECONDS = 2000;
const wire = new Wire({ told, lost });
const item = new ItemView({ act: (offer) => act(offer.action, item.card), more, changed: draw });
const acting = new Map(); // by call: its action and card
const unsent = new Map(); // text that the service may not have, by item and question
let arrived = new Map();
let cards = new Map();
let listed = null;
let granted = false;
let online = false;
let looking = null;
let wanted = null; // the id that a tapped notice named
let failures = 0;
let toastTimer, retryTimer;

function toast(words, tone = "", undoable = false) {
  clearTimeout(toastTimer);
  ui.toast.hidden = !words;
  ui.toast.className = tone;
  const undo = undoable && button({ label: "Undo", act: (event) => (event.stopPropagation(), act("undo")) });
  ui.toast.replaceChildren(element("span", "", words), undo || "");
  if (tone !== "bad") toastTimer = setTimeout(() => (ui.toast.hidden = true), undoable ? 8000 : 4000);
}

const complain = (error) => toast(error.message, "bad");

function drawExtras() {
  const { label, change, words } = notices.offer();
  const toggles = (listed?.offers ?? []).filter(usable).map(({ help, action }) => ({ label: help, act: () => act(action) }));
  const switching = label && { label, act: () => change().then(toast, complain).then(draw) };
  setButtons(ui.extras, [switching, ...toggles].filter(Boolean).map((each) => ({ ...each, disabled: !online })));
  ui["notices-words"].textContent = words ?? "";
}

function draw() {
  const needs = [...cards.values()].map(({ need }) => need).filter(Boolean);
  const row = cards.get(item.id)?.row;
  ui.badge.textContent = needs.length || "";
  ui.badge.className = needs.some(({ blocks }) => blocks) ? "blocked" : "";
  [ui.gate.hidden, ui.queue.hidden, ui.item.hidden, ui.back.hidden] = [granted, !granted || !!row, !row, !row];
  ui["now-title"].textContent = row ? row.label || capital(row.state) : "Now";
  const about = () => [row.state, age(row.when, wire.now), item.title.replace(`${row.label} · `, "")].filter(Boolean).join(" · ");
  const summary = row ? about() : listed?.title === SCREEN ? "" : listed?.title;
  ui["now-state"].textContent = !granted ? "" : online ? summary : failures ? "No connection. Nothing can be answered." : "Connecting…";
  ui["now-state"].className = online || !failures ? "" : "warn";
  ui.now.classList.toggle("stale", granted && !online);
  ui.nothing.textContent = cards.size ? "" : (listed?.empty.split("\n")[0] ?? "");
  ui.problems.replaceChildren(...(listed?.problems ?? []).map((problem) => element("p", "", problem)));
  drawCards(cards.values(), wire.now, open);
  drawExtras();
  item.draw(online && item.session === wire.session && ![...acting.values()].some(({ card }) => card?.id === item.id));
  sheet.redraw();
}

function open(id) {
  toast("");
  item.open(id);
  looking = null;
  look();
  draw();
}

function look() {
  const card = cards.get(item.id);
  if (!card || !online || looking?.card === card) return;
  looking = { call: wire.nextCall(), card };
  wire.send({ type: "Look", call: looking.call, screen: SCREEN, target: { id: card.id, stamp: card.stamp } }).catch(() => {});
}

function act(action, card) {
  const call = wire.nextCall();
  const targets = card ? [{ id: card.id, stamp: card.stamp }] : [];
  const read = card === item.card && item.read;
  toast("");
  if (!online) return toast("No connection, so nothing was sent.", "bad");
  acting.set(call, { action, card });
  wire.send({ type: "Act", session: wire.session, call, screen: SCREEN, action, targets, read }).catch(complain);
  draw();
}

function more(offers) {
  const [card, session] = [item.card, wire.session];
  const rows = offers.map(({ label, help }) => ({ shape: "", label: capital(label), text: help }));
  const answered = ({ yes, picked }) => yes && session === wire.session && act(offers[picked[0]].action, card);
  sheet.show({ form: "choose", title: card.row.label, rows }, { answered });
}

function ask(question) {
  const { call, step, form } = question;
  const [session, deed] = [wire.session, acting.get(call)];
  const key = `${deed.card?.id} ${question.title}`;
  const send = (type, fields) => wire.send({ type, session, call, step, ...fields });
  const typed = (text) => (unsent.set(key, text), send("Draft", { text }).catch(() => {}));
  async function answered({ text, ...answer }) {
    deed.asking = false;
    if (text !== undefined) unsent.set((deed.key = key), text);
    if (text !== undefined && !answer.yes) await typed(text);
    send("Answer", { ...answer, text }).catch((error) => answer.yes && complain(error));
  }
  sheet.show(form === "compose" ? { ...question, draft: unsent.get(key) ?? question.draft } : question, { answered, typed });
  deed.asking = true;
}

function ended({ call, state, words, undoable }) {
  if (call === looking?.call) return (looking = null), state === "failed" && toast(words, "bad");
  const deed = acting.get(call);
  if (!acting.delete(call)) return;
  unsent.delete(deed.key); // it was sent, or the service keeps it as a draft
  if (deed.asking) sheet.abandon();
  if (state === "done" || state === "cancelled") words && toast(words, "", undoable);
  else toast(sentence(words), "bad");
  item.steady.unsettle();
  look();
}

// The card that stands for this id: its own, or that of the request which a waiting agent has since made.
const cardFor = (id) => cards.get(id) ?? cards.get(listed?.replaced?.find(({ agent }) => agent === id)?.request);

function relist(message) {
  const order = message.order ?? [...cards.keys()];
  cards = new Map(order.map((id) => [id, arrived.get(id) ?? cards.get(id)]));
  [listed, arrived, online, failures] = [message, new Map(), true, 0];
  if (wanted && (cardFor(wanted) || listed.loaded)) {
    cardFor(wanted) ? open(cardFor(wanted).id) : toast("That no longer awaits you.");
    wanted = null;
  }
  if (item.id && !cards.has(item.id) && cardFor(item.id)) open(cardFor(item.id).id);
  if (item.id && !cards.has(item.id) && listed.loaded) {
    if (!acting.size) toast("That no longer awaits you.");
    item.open(null);
  }
  if (cards.get(item.id) !== item.card) look();
}

function told(message) {
  switch (message.type) {
    case "Hello":
      return void notices.check().then(draw, () => {});
    case "Cards":
      return message.cards.forEach((card) => arrived.set(card.id, card));
    case "Listed":
      relist(message);
      break;
    case "Shown":
      if (message.call !== looking?.call) return;
      item.show(looking.card, message, wire.session);
      looking = null;
      break;
    case "Said":
      return toast(message.words, message.tone === "bad" ? "bad" : "");
    case "Ask":
      return ask(message);
    case "Ended":
      ended(message);
  }
  draw();
}

function lost(status) {
  const writing = [...acting.values()].find(({ asking }) => asking);
  if ([...acting.values()].some(({ asking }) => !asking)) toast("The connection ended before the result came. Look before you try again.", "bad");
  acting.clear();
  [online, looking, arrived] = [false, null, new Map()];
  if (status === 401 || status === 403) {
    [granted, cards, listed] = [false, new Map(), null];
    item.open(null);
    unsent.clear();
    sheet.abandon();
  } else {
    const present = () => cards.get(writing?.card?.id);
    sheet.abandon({ possible: () => online && !!present(), again: () => act(writing.action, present()) });
  }
  retryTimer = setTimeout(refresh, Math.min(4000, 250 * 2 ** failures++));
  draw();
}

export function refresh() {
  clearTimeout(retryTimer);
  if (document.hidden) return;
  item.steady.unsettle();
  if (granted) wire.ensure();
  else gate.watch(() => (([granted, failures] = [true, 0]), refresh()));
  draw();
}

export function toList() {
  item.open(null);
  looking = null;
  draw();
}

export function openWhenListed(id) {
  if (online && cardFor(id)) return open(cardFor(id).id);
  wanted = id;
  wire.drop(); // a fresh list tells whether it still waits
}

ui.back.onclick = toList;
ui.toast.onclick = () => toast("");
addEventListener("offline", () => wire.drop());
setInterval(() => document.hidden || (cards.get(item.id)?.live && look(), draw()), LIVE_MILLISECONDS);
