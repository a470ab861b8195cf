// Starts the page: pairing first, then each tab.

import { ui } from "./dom.js";
import { pair, pairFromLink } from "./pairing.js";
import * as takesTab from "./takes_tab.js";

const refresh = takesTab.refresh;

ui.pairing.onsubmit = (event) => {
  event.preventDefault();
  pair(ui.code.value).then(refresh);
};
document.addEventListener("visibilitychange", refresh);
addEventListener("online", refresh);
addEventListener("hashchange", () => pairFromLink().then(refresh));

await pairFromLink();
await takesTab.start();
