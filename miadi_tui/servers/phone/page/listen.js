// Plays the take whose registered address was opened.

import { audioAddress } from "./api.js";

const audio = document.querySelector("audio");
audio.onerror = () => (document.querySelector("p").hidden = false);
audio.src = audioAddress(`api/captures/audio/${encodeURIComponent(location.hash.slice(1))}`);
addEventListener("hashchange", () => location.reload());
