import { api, sentence } from "./api.js";
import { cannotRecord, record } from "./microphone.js";
import { Player } from "./player.js";
import * as chunkStore from "./chunk_store.js";
import { draw } from "./thread.js";
import { Upload } from "./upload.js";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const PRESENCE = {
  listening: "Mia is listening",
  answering: "Mia is answering…",
  answered: "Mia has answered",
  away: "No seat is listening. Takes will wait for one.",
};
const player = new Player(show);
const uploads = new Set();
let episodes = [];
let listed = false;
let episode = null;
let thread = null;
let offline = "";
let notice = cannotRecord();
let recording = null; // { upload, stop }, with no stop while the microphone opens
let copied = null;
let lastTake = 0;
let asked = 0;
let timer;

function takeBubble({ take, at, text, state, reason, audio }) {
  const id = `take ${take}`;
  const retry = () => api("POST", `takes/${take}/retry`, { query: { episode: episode.path } }).then(poll, say);
  const standing = {
    queued: { note: "Saved. Waiting to be transcribed…", progress: true },
    transcribing: { note: "Saved. Transcribing…", progress: true },
    retrying: { note: `Saved. Transcription will be tried again. ${sentence(reason)}`, tone: "warn", progress: true },
    failed: {
      note: `Saved, but not transcribed. ${sentence(reason)}`,
      tone: "bad",
      actions: [{ label: "Try again", act: retry }],
    },
    waiting: { note: `Waiting: ${reason}`, tone: "warn" },
    unheard: { note: "Not heard yet" },
    delivered: { note: "Heard" },
  }[state];
  const corner = audio && {
    label: player.current === id ? "Stop" : "Play",
    act: () => player.toggle(id, audio),
    disabled: !!recording,
  };
  const failure = player.failures.get(id);
  return { id, kind: "take", who: "You", at, text, corner, ...standing, ...(failure && { note: failure, tone: "bad" }) };
}

function replyBubble({ id, at, text, seat, audio }, place) {
  const unvoiced = !audio && thread.unvoiced;
  const hear = {
    label: player.current !== id ? "Hear Mia" : player.loading ? "Preparing…" : "Stop",
    act: () => player.toggle(id, `api/replies/${encodeURIComponent(id)}/audio`, encodeURIComponent(id)),
    disabled: !!(recording || unvoiced),
    first: !unvoiced,
  };
  const copy = { label: copied === id ? "Copied" : "Copy", act: () => copyReply(id, text) };
  const failure = player.failures.get(id);
  const newest = place === thread.items.findLastIndex((item) => item.kind === "reply");
  const note = failure || (newest && unvoiced);
  const who = seat.endsWith("@console") ? "Console" : "Mia";
  return { id: id || place, kind: "reply", who, at, text, note, tone: failure && "bad", actions: [hear, copy] };
}

function uploadBubble(upload) {
  const { id, began, sent, size, trouble, refused } = upload;
  const share = Math.min(1, sent / size);
  const elsewhere = upload.episode === episode?.path ? "" : ` to ${upload.episode}`;
  const bubble = { id, kind: "take", who: "You", at: began };
  if (refused) {
    const actions = [
      { label: "Send here", act: () => episode && upload.retry(episode.path) },
      { label: "Save audio", act: () => save(upload) },
      { label: "Discard", act: () => confirm("Discard this recording?") && upload.discard() },
    ];
    return { ...bubble, note: `Not sent. ${trouble}`, tone: "bad", actions };
  }
  if (trouble) {
    return { ...bubble, progress: share, note: `${trouble} This take is kept here, and will be sent.`, tone: "warn" };
  }
  return { ...bubble, progress: share, note: `Sending${elsewhere}… ${Math.floor(share * 100)}%` };
}

function hint() {
  if (!recording) return episode ? "Tap to speak" : "Choose an episode first";
  if (!recording.stop) return "Opening the microphone…";
  return recording.upload.trouble ? "Still recording. It will be sent later." : "Recording. Tap to send.";
}

function show() {
  const items = thread?.items ?? [];
  const inThread = (take) => items.some((item) => item.kind === "take" && item.take === take);
  const shown = (upload) => upload.ended && !upload.discarded && !inThread(upload.take);
  const bubbles = [
    ...items.map((item, place) => (item.kind === "take" ? takeBubble(item) : replyBubble(item, place))),
    ...[...uploads].filter(shown).map(uploadBubble),
  ];
  ui.empty.hidden = bubbles.length > 0 || !!recording || (!!episode && !thread);
  ui.empty.textContent = episode
    ? "Nothing has been said in this episode yet. Tap the red button and speak."
    : episodes.length
      ? "Choose an episode above."
      : "There is no episode to record in yet.";
  ui.number.textContent = episode ? `Episode ${episode.number ?? ""}`.trim() : "Mia";
  ui.title.textContent = episode ? titleOf(episode) : "Choose an episode";
  ui.presence.className = offline ? "offline" : (thread?.listener.state ?? "");
  ui.presence.textContent = offline || (PRESENCE[thread?.listener.state] ?? "");
  ui.notice.textContent = notice || thread?.trouble || "";
  ui.notice.hidden = !ui.notice.textContent;
  ui.app.classList.toggle("recording", !!recording?.stop);
  ui.record.ariaLabel = recording?.stop ? "Stop and send" : "Record";
  ui.record.disabled = recording ? !recording.stop : !episode || !!cannotRecord();
  ui.episode.disabled = !!recording;
  ui.hint.textContent = hint();
  draw(ui.thread, ui.scroller, bubbles);
}

function say(error) {
  notice = error.message;
  show();
}

function titleOf({ slug, path, title }) {
  return title || (slug || path).replace(/[-_]/g, " ");
}

async function copyReply(id, text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    return say(new Error("The browser would not copy. Press and hold the text instead."));
  }
  copied = id;
  show();
  setTimeout(() => ((copied = null), show()), 2000);
}

function save(upload) {
  const link = { href: URL.createObjectURL(upload.audio), download: `take-${upload.began}.m4a` };
  Object.assign(document.createElement("a"), link).click();
}

async function send(upload) {
  uploads.add(upload);
  await upload.run();
  lastTake = Date.now();
  await poll();
  uploads.delete(upload);
  show();
}

async function toggleRecording() {
  if (recording) return recording.stop();
  const upload = new Upload({ episode: episode.path }, show);
  [recording, notice] = [{ upload }, ""];
  player.stop();
  const level = (value) => {
    const seconds = Math.floor((Date.now() - upload.began) / 1000);
    ui.clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    ui.record.style.setProperty("--level", value);
  };
  const ended = () => {
    if (!upload.size && !upload.discarded) {
      notice = "Nothing was recorded. Try again.";
      upload.discard();
    }
    upload.end();
    recording = null;
    show();
    ui.scroller.scrollTop = ui.scroller.scrollHeight;
  };
  try {
    recording.stop = await record({ chunk: (blob) => upload.add(blob), level, ended });
  } catch (error) {
    recording = null;
    return say(error);
  }
  upload.began = Date.now();
  level(0);
  show();
  send(upload);
}

// Each second while an answer is expected, else every four; never while the page is out of sight.
async function poll() {
  clearTimeout(timer);
  const turn = ++asked;
  if (document.hidden || !ui.pairing.hidden) return;
  try {
    if (!listed) await loadEpisodes();
    const answer = episode && (await api("GET", "thread", { query: { episode: episode.path }, seconds: 10 }));
    if (turn !== asked) return;
    if (offline) uploads.forEach((upload) => upload.refused || upload.hurry());
    [thread, offline] = [answer, ""];
  } catch (error) {
    if (turn !== asked) return;
    if (error.status === 401 && !recording) return askToPair();
    if (error.status === 404) listed = false;
    offline = error.message;
  }
  ui.app.hidden = false;
  show();
  const working = thread?.items.some((item) => item.state === "queued" || item.state === "transcribing");
  const expecting = working || thread?.listener.state === "answering" || Date.now() - lastTake < 60_000;
  timer = setTimeout(poll, expecting ? 1000 : 4000);
}

function choose(chosen) {
  if (chosen?.path !== episode?.path) thread = null;
  episode = chosen ?? null;
  ui.episode.value = episode?.path ?? "";
  if (!episode) return;
  history.replaceState(null, "", `?${new URLSearchParams({ episode: episode.path })}`);
  try {
    localStorage.episode = episode.path;
  } catch {} // storage is switched off
}

async function loadEpisodes() {
  const answer = await api("GET", "episodes");
  [episodes, listed] = [answer.episodes, true];
  const label = (each) => (each.number === null ? titleOf(each) : `${each.number} · ${titleOf(each)}`);
  ui.episode.replaceChildren(...episodes.map((each) => new Option(label(each), each.path)));
  let wanted = new URLSearchParams(location.search).get("episode") || answer.defaultEpisode;
  try {
    wanted ||= localStorage.episode;
  } catch {}
  // A link that names no single episode selects none: a take must not land in another by mistake.
  const matches = wanted ? episodes.filter(({ path, number }) => path === wanted || number === +wanted) : [episodes[0]];
  choose(matches.length === 1 ? matches[0] : null);
}

function askToPair() {
  [ui.app.hidden, ui.pairing.hidden, listed] = [true, false, false];
}

async function pair(code) {
  try {
    await api("POST", "pair", { body: JSON.stringify({ code }), type: "application/json" });
    [ui.pairing.hidden, ui.code.value, ui["pairing-error"].textContent] = [true, "", ""];
  } catch (error) {
    ui["pairing-error"].textContent = error.message;
  }
}

async function arrive() {
  const code = new URLSearchParams(location.hash.slice(1)).get("pair");
  if (code) {
    history.replaceState(null, "", location.pathname + location.search);
    await pair(code);
  }
  poll();
}

ui.record.onclick = toggleRecording;
ui.discard.onclick = () => {
  if (!confirm("Discard this recording?") || !recording) return;
  recording.upload.discard();
  recording.stop();
};
ui.episode.onchange = () => {
  choose(episodes.find(({ path }) => path === ui.episode.value));
  show();
  poll();
};
ui.pairing.onsubmit = (event) => {
  event.preventDefault();
  pair(ui.code.value).then(poll);
};
document.addEventListener("visibilitychange", () => {
  listed = false; // an episode may have begun meanwhile
  poll();
});
addEventListener("online", poll);
addEventListener("hashchange", arrive);

await arrive();
for (const kept of await chunkStore.kept()) {
  const upload = new Upload(kept, show);
  upload.end();
  send(upload);
}
