// The form that an unpaired phone sees, and the code in a scanned link.

import { api } from "./api.js";
import { ui } from "./dom.js";

export const isAsking = () => !ui.pairing.hidden;

export function ask() {
  [ui.app.hidden, ui.pairing.hidden] = [true, false];
}

export async function pair(typed) {
  const code = typed.split("#pair=").at(-1); // the whole link may be pasted
  try {
    await api("POST", "pair", { body: JSON.stringify({ code }), type: "application/json" });
    [ui.pairing.hidden, ui.code.value, ui["pairing-error"].textContent] = [true, "", ""];
  } catch (error) {
    ui["pairing-error"].textContent = error.message;
  }
}

export async function pairFromLink() {
  const code = new URLSearchParams(location.hash.slice(1)).get("pair");
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  await pair(code);
}
