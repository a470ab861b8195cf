// What each take, reply and recording says and offers, as descriptions for thread.js.
// `tab` has the page's state, and the things that a button can do.

import { sentence } from "./api.js";
import { when } from "./dom.js";

const UNFINISHED = "Unfinished. Mia will not hear it unless you send it.";
const confirmed = (discard) => () => confirm("Discard this recording?") && discard();

function mine(tab, id, audio, description) {
  const { player } = tab;
  const corner = audio && {
    label: player.current === id ? "Stop" : "Play",
    act: () => player.toggle(id, audio),
    disabled: tab.recording,
  };
  const failure = player.failures.get(id);
  const note = [failure?.message, description.note].filter(Boolean).join(" ");
  return { id, kind: "take", who: "You", corner, ...description, note, ...(failure && { tone: "bad" }) };
}

export function takeBubble(tab, { take, at, text, spoken, state, reason, due, audio }) {
  const actions = [{ label: "Try again", act: () => tab.retry(take) }];
  const lacking = `Saved, but not ${spoken ? "translated" : "transcribed"}. ${sentence(reason)}`;
  const standing = {
    queued: { note: "Saved. Waiting to be transcribed…", progress: true },
    transcribing: { note: "Saved. Transcribing…", progress: true },
    retrying: { note: `${lacking} Next try at ${when(due, true)}.`, tone: "warn", actions },
    failed: { note: lacking, tone: "bad", actions },
    waiting: { note: `Waiting: ${reason}`, tone: "warn" },
    unheard: { note: "Not heard yet" },
    delivered: { note: "Heard" },
  }[state];
  return mine(tab, `take ${take}`, audio, { at, text, spoken, ...standing });
}

// A take whose episode is gone.
export function strandedBubble(tab, { take, at, episode, audio }) {
  const note = `Saved on the computer, but its episode is missing: ${episode}.`;
  const actions = [
    { label: "Try again", act: () => tab.retry(take), disabled: !tab.episode },
    { label: "Send here", act: () => tab.retry(take, { move: 1 }), disabled: !tab.episode },
  ];
  return mine(tab, `take ${take}`, audio, { at, note, tone: "bad", actions });
}

export function replyBubble(tab, { id, at, text, rich, related, seat, audio }, newest) {
  const { player } = tab;
  const unvoiced = !audio && tab.thread.unvoiced;
  const hear = {
    label: player.current !== id ? "Hear Mia" : player.loading ? "Preparing…" : "Stop",
    act: () => player.toggle(id, `api/replies/${encodeURIComponent(id)}/audio`, encodeURIComponent(id)),
    disabled: tab.recording || !!unvoiced,
    first: !unvoiced,
  };
  const copy = { label: tab.copied === id ? "Copied" : "Copy", act: () => tab.copy(id, text) };
  const failure = player.failures.get(id)?.message;
  const note = text ? failure || (newest && unvoiced) : "This reply has no text, only steps for another page.";
  const who = seat.endsWith("@console") ? "Console" : "Mia";
  const actions = text ? [hear, copy] : [];
  return { id: id || at, kind: "reply", who, at, text, tree: rich, related, note, tone: failure && "bad", actions };
}

function unfinished(tab, { rec, at, episode, playable }, send, discard) {
  const actions = [
    { label: "Send", act: send, first: true },
    { label: "Discard", act: confirmed(discard) },
  ];
  const note = episode === tab.episode?.path ? UNFINISHED : `${UNFINISHED} It was for ${episode}.`;
  return mine(tab, rec, playable && `api/takes/part?rec=${rec}`, { at, note, tone: "warn", actions });
}

// A recording that only the computer holds.
export function unfinishedBubble(tab, recording) {
  const [send, discard] = [() => tab.sendHeld(recording), () => tab.discardHeld(recording)];
  return unfinished(tab, { ...recording, playable: true }, send, discard);
}

function save(upload) {
  const link = { href: URL.createObjectURL(upload.audio), download: `take-${upload.began}.m4a` };
  Object.assign(document.createElement("a"), link).click();
}

// A recording that this phone holds.
export function uploadBubble(tab, upload) {
  const { id, began: at, episode, sent, size, trouble, refused } = upload;
  if (refused) {
    const actions = [
      { label: "Send here", act: () => tab.sendAnew(upload), disabled: !tab.episode },
      { label: "Save audio", act: () => save(upload) },
      { label: "Discard", act: confirmed(() => upload.discard()) },
    ];
    return mine(tab, id, null, { at, note: `Not sent. ${trouble}`, tone: "bad", actions });
  }
  if (!upload.sending) {
    return unfinished(tab, { rec: id, at, episode, playable: sent >= size }, () => upload.send(), () => upload.discard());
  }
  const progress = Math.min(1, sent / size);
  const note = trouble ? `${trouble} This take is kept here, and will be sent.` : `Sending… ${Math.floor(progress * 100)}%`;
  return mine(tab, id, null, { at, progress, note, tone: trouble && "warn" });
}
