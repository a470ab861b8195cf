// The list of episodes in the header, and which one is open.

import { api, kept } from "./api.js";
import { ui } from "./dom.js";

function titleOf({ slug, path, title }) {
  return title || (slug || path).replace(/[-_]/g, " ");
}

export function labelOf(episode) {
  return episode.number === null ? titleOf(episode) : `${episode.number} · ${titleOf(episode)}`;
}

export class Episodes {
  all = [];
  open = null;
  fresh = false;

  constructor(switched) {
    this.switched = switched;
    ui.episode.onchange = () => this.choose(this.named(ui.episode.value));
  }

  named(path) {
    return this.all.find((each) => each.path === path);
  }

  choose(chosen) {
    const other = chosen?.path !== this.open?.path;
    this.open = chosen ?? null;
    ui.episode.value = chosen?.path ?? "";
    if (chosen) {
      history.replaceState(null, "", `?${new URLSearchParams({ episode: chosen.path })}`);
      kept("episode", chosen.path);
    }
    if (other) this.switched();
  }

  async load() {
    const answer = await api("GET", "episodes", { seconds: 10 });
    [this.all, this.fresh] = [answer.episodes, true];
    ui.episode.replaceChildren(...this.all.map((each) => new Option(labelOf(each), each.path)));
    const wanted = new URLSearchParams(location.search).get("episode") || answer.defaultEpisode || kept("episode");
    // A link that names no single episode selects none: a take must not land in another by mistake.
    const matches = wanted ? this.all.filter(({ path, number }) => path === wanted || number === +wanted) : [this.all[0]];
    this.choose(matches.length === 1 ? matches[0] : null);
  }

  draw() {
    ui.number.textContent = this.open ? `Episode ${this.open.number ?? ""}`.trim() : "Mia";
    ui.title.textContent = this.open ? titleOf(this.open) : "Choose an episode";
  }
}
