// What a phone sees in place of the queue, until the console grants it.

import { api, kept } from "./api.js";
import { element, ui } from "./dom.js";

const key = (name) => element("kbd", "", name);
let timer;
let asking = 0;

function draw({ code, trouble }) {
  ui["gate-title"].textContent = code ? "Compare this code" : "Answer your agents from here";
  ui["gate-code"].textContent = code ?? "";
  ui["gate-ask"].hidden = !!code;
  ui["gate-words"].className = trouble ? "bad" : "";
  ui["gate-words"].replaceChildren(
    ...(code
      ? ["In the console, press ", key("2"), " for Takes, then ", key("Q"), ". Say yes if it shows the same code."]
      : [trouble ?? "Pairing lets this phone record. To see and answer what awaits you, it needs a yes from the console."]),
  );
}

// Calls `granted` once this phone has the right.
export async function watch(granted) {
  clearTimeout(timer);
  const turn = ++asking;
  ui["gate-ask"].onclick = async () => {
    try {
      kept("secret", (await api("POST", "right")).secret);
      if (!kept("secret")) throw new Error("This browser's storage is switched off, so it cannot keep the right.");
      watch(granted);
    } catch (error) {
      draw({ trouble: error.message });
    }
  };
  if (!ui["gate-title"].textContent) draw({});
  if (!kept("secret")) return;
  try {
    const standing = await api("GET", "right", { seconds: 10 });
    if (turn !== asking) return;
    draw(standing);
    if (standing.granted) return granted();
    if (!standing.code) return;
  } catch (error) {
    if (error.status === 401 || turn !== asking) return;
  }
  timer = setTimeout(() => document.hidden || watch(granted), 500);
}
