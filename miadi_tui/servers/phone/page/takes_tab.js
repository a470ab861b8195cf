// The open episode's conversation, with the recordings that are on their way into it.

import { api } from "./api.js";
import { replyBubble, strandedBubble, takeBubble, unfinishedBubble, uploadBubble } from "./bubbles.js";
import * as chunkStore from "./chunk_store.js";
import { button, ui } from "./dom.js";
import { Episodes, labelOf } from "./episodes.js";
import { cannotRecord } from "./microphone.js";
import * as pairing from "./pairing.js";
import { Player } from "./player.js";
import { Recorder } from "./recorder.js";
import { draw, reveal } from "./thread.js";
import { TYPE, Upload, uploads } from "./upload.js";

const PRESENCE = {
  listening: "Mia is listening",
  answering: "Mia is answering…",
  answered: "Mia has answered",
  away: "No listener is running. Takes will wait for one.",
};
let waiting = { unfinished: [], takes: [] };
let offline = "";
let notice = null;
let asked = 0;
let timer;
let seen = "";

const episodes = new Episodes(() => {
  [tab.thread, notice] = [null, null];
  show();
  poll();
});
const recorder = new Recorder({
  episode: () => episodes.open,
  changed: show,
  say,
  started: carry,
  ended: (upload) => reveal(upload.id),
});
const act = (method, path, options) => api(method, path, options).then(() => (say(null), poll()), say);

const tab = {
  player: new Player(show),
  thread: null,
  copied: null,
  get episode() {
    return episodes.open;
  },
  get recording() {
    return recorder.busy;
  },
  retry: (take, query) => act("POST", `takes/${take}/retry`, { query: { episode: tab.episode.path, ...query } }),
  sendHeld: ({ rec, bytes }) => act("POST", "takes", { query: { rec, offset: bytes, wait: 0 }, type: TYPE }),
  discardHeld: ({ rec }) => act("DELETE", "takes/part", { query: { rec } }),
  sendAnew: (upload) => carry(upload.anew(tab.episode.path)),
  async copy(id, text) {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      return say(new Error("The browser would not copy. Press and hold the text instead."));
    }
    tab.copied = id;
    show();
    setTimeout(() => ((tab.copied = null), show()), 2000);
  },
};

// What no thread shows yet, each with the episode that it is for.
function outstanding(items) {
  const inThread = (take) => items.some((item) => item.kind === "take" && item.take === take);
  const onPhone = (rec) => [...uploads].some((upload) => upload.id === rec);
  const shown = (upload) => upload.ended && !upload.discarded && !inThread(upload.take);
  const homeless = ({ episode }) => (episodes.named(episode) ? takeBubble : strandedBubble);
  return [
    ...waiting.takes.filter(({ take }) => !inThread(take)).map((each) => [each.episode, homeless(each)(tab, each)]),
    ...waiting.unfinished.filter(({ rec }) => !onPhone(rec)).map((each) => [each.episode, unfinishedBubble(tab, each)]),
    ...[...uploads].filter(shown).map((upload) => [upload.episode, uploadBubble(tab, upload)]),
  ].sort(([, a], [, b]) => new Date(a.at) - new Date(b.at));
}

function pointElsewhere(paths) {
  const pointers = [...new Set(paths)].map((path) => {
    const [count, episode] = [paths.filter((each) => each === path).length, episodes.named(path)];
    const label = `${count} ${count > 1 ? "recordings wait" : "recording waits"} in ${labelOf(episode)}`;
    return { label, act: () => episodes.choose(episode), disabled: recorder.busy };
  });
  const looks = JSON.stringify(pointers);
  if (ui.elsewhere.dataset.looks !== looks) ui.elsewhere.replaceChildren(...pointers.map(button));
  ui.elsewhere.dataset.looks = looks;
}

function show() {
  const { thread, episode, player } = tab;
  const items = thread?.items ?? [];
  const newest = items.findLast((item) => item.kind === "reply");
  const bubbles = items.map((item) => (item.kind === "take" ? takeBubble(tab, item) : replyBubble(tab, item, item === newest)));
  const elsewhere = [];
  for (const [path, bubble] of outstanding(items)) {
    if (path !== episode?.path && episodes.named(path)) elsewhere.push(path);
    else bubbles.push(bubble);
  }
  // Nothing plays over a recording, or without its Stop button on the page.
  const stoppable = !recorder.busy && !pairing.isAsking() && bubbles.some(({ id }) => id === player.current);
  if (player.current && !stoppable) return player.stop();
  ui.empty.hidden = bubbles.length > 0 || recorder.busy || (!!episode && !thread);
  ui.empty.textContent = episode
    ? "Nothing has been said in this episode yet. Tap the red button and speak."
    : episodes.all.length
      ? "Choose an episode above."
      : "There is no episode to record in yet.";
  ui.presence.className = offline ? "offline" : (thread?.listener.state ?? "");
  ui.presence.textContent = offline || (PRESENCE[thread?.listener.state] ?? "");
  ui.notice.textContent = notice?.message || cannotRecord() || thread?.trouble || "";
  ui.notice.hidden = !ui.notice.textContent;
  ui.episode.disabled = recorder.busy;
  episodes.draw();
  recorder.draw();
  pointElsewhere(elsewhere);
  draw(bubbles);
}

function say(error) {
  notice = error;
  show();
}

async function carry(upload) {
  uploads.add(upload);
  await upload.run();
  waiting.unfinished = waiting.unfinished.filter(({ rec }) => rec !== upload.id);
  await poll();
  uploads.delete(upload);
  show();
}

async function readThread() {
  try {
    return episodes.open && (await api("GET", "thread", { query: { episode: episodes.open.path }, seconds: 10 }));
  } catch (error) {
    if (error.status !== 404) throw error;
    await episodes.load(); // its folder is gone
    return null;
  }
}

async function pollOnChange(turn) {
  try {
    ({ seen } = await api("GET", "changes", { query: { episode: episodes.open?.path ?? "", seen }, seconds: 15 }));
    if (turn === asked) timer = setTimeout(poll, 0);
  } catch {
    if (turn === asked) timer = setTimeout(poll, 1000);
  }
}

// Again at each change; never while the page is out of sight.
async function poll() {
  clearTimeout(timer);
  const turn = ++asked;
  if (document.hidden || pairing.isAsking()) return;
  try {
    if (!episodes.fresh || !episodes.open) await episodes.load();
    if (turn !== asked) return;
    const answers = await Promise.all([readThread(), api("GET", "waiting", { seconds: 10 })]);
    if (turn !== asked) return;
    if (offline) uploads.forEach((upload) => upload.hurry());
    [[tab.thread, waiting], offline] = [answers, ""];
    if (notice?.offline) notice = null;
    tab.player.reconnected();
  } catch (error) {
    if (turn !== asked) return;
    if (error.status === 401 && !recorder.busy) return pairing.ask(), show();
    offline = error.message;
  }
  ui.app.hidden = false;
  show();
  if (offline || ui.app.dataset.tab !== "takes") timer = setTimeout(poll, 4000);
  else pollOnChange(turn);
}

export function refresh() {
  episodes.fresh = recorder.busy; // an episode may have begun meanwhile
  poll();
}

export async function start() {
  poll();
  for (const kept of await chunkStore.kept()) {
    const upload = new Upload(kept, show);
    upload.end();
    carry(upload);
  }
  show();
}
