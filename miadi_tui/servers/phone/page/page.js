// Starts the page: pairing first, then each tab.

import { kept } from "./api.js";
import { ui } from "./dom.js";
import * as nowTab from "./now_tab.js";
import { pair, pairFromLink } from "./pairing.js";
import * as takesTab from "./takes_tab.js";

function refresh() {
  takesTab.refresh();
  nowTab.refresh();
}

function open(tab) {
  if (ui.app.classList.contains("recording")) return;
  ui.app.dataset.tab = tab;
  kept("tab", tab);
  ui.scroller.scrollTop = ui.scroller.scrollHeight;
  nowTab.toList();
  refresh();
}

// A notice was tapped.
function openItem(id) {
  open("now");
  nowTab.openWhenListed(id);
}

function itemFromLink() {
  const id = new URLSearchParams(location.hash.slice(1)).get("item");
  if (!id) return;
  history.replaceState(null, "", location.pathname + location.search);
  openItem(id);
}

ui.pairing.onsubmit = (event) => {
  event.preventDefault();
  pair(ui.code.value).then(refresh);
};
ui["to-now"].onclick = () => open("now");
ui["to-takes"].onclick = () => open("takes");
ui.record.addEventListener("click", () => ui.app.dataset.tab === "takes" || open("takes"));
document.addEventListener("visibilitychange", refresh);
addEventListener("online", refresh);
addEventListener("hashchange", () => (itemFromLink(), pairFromLink().then(refresh)));
navigator.serviceWorker?.addEventListener("message", ({ data }) => openItem(data.item));

const followedLink = location.search && performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (kept("tab") === "now" && !followedLink) ui.app.dataset.tab = "now";
itemFromLink();
await pairFromLink();
nowTab.refresh();
await takesTab.start();
