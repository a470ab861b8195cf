// One recording on its way to the service. Every request may be repeated: the service places bytes by
// offset, and knows the recording by its id.

import { api } from "./api.js";
import * as chunkStore from "./chunk_store.js";

export const TYPE = "audio/mp4";
const PART_BYTES = 256 * 1024;
const PART_MILLISECONDS = 3000;

export const uploads = new Set(); // those that this page carries

export class Upload {
  sent = 0;
  ended = false;
  sending = false; // the user has sent it. Until then its parts only make it safe
  discarded = false;
  trouble = "";
  refused = false; // trying again would not help, so it waits for the person
  take = null;
  #stored = Promise.resolve();
  #wake = () => {};

  constructor(recording, changed) {
    Object.assign(this, { id: crypto.randomUUID(), began: Date.now(), chunks: [], size: 0, changed }, recording);
  }

  get audio() {
    return new Blob(this.chunks, { type: TYPE });
  }

  add(blob) {
    if (!blob.size || this.discarded) return;
    const offset = this.size;
    this.chunks.push(blob);
    this.size += blob.size;
    this.#stored = this.#stored.then(() => chunkStore.keep(this, offset, blob)).catch(() => {});
  }

  end() {
    this.ended = true;
    this.hurry();
  }

  hurry() {
    this.#wake();
  }

  send() {
    this.#choose("sending");
  }

  discard() {
    this.#choose("discarded");
  }

  #choose(choice) {
    this[choice] = true;
    this.#stored = this.#stored.then(() => chunkStore.mark(this, choice));
    this.hurry();
    this.changed();
  }

  // The same audio, sent under a new id. This one is dropped once the other is stored.
  anew(episode) {
    const other = new Upload({ episode, began: this.began, ended: true }, this.changed);
    other.add(this.audio);
    other.send();
    this.#stored = this.#stored.then(() => other.#stored);
    this.discard();
    return other;
  }

  // Takes reach the service in the order in which they were spoken.
  get #hasItsTurn() {
    const ahead = (other) => other.began < this.began && other.sending && other.episode === this.episode;
    return ![...uploads].some((other) => ahead(other) && !(other.take || other.refused || other.discarded));
  }

  // Resolves once the recording is a take or is discarded. A tab leaves alone what another is sending.
  run() {
    return navigator.locks.request(this.id, { ifAvailable: true }, async (lock) => {
      if (!lock) return;
      for (let failures = 0; ; ) {
        try {
          if (await this.#step()) break;
          [failures, this.trouble] = [0, ""];
        } catch (error) {
          this.trouble = error.message;
          this.refused = [400, 404, 410, 413, 415].includes(error.status);
          // Discarded on the computer, which had all of it.
          if (error.status === 410 && this.ended && !this.sending && this.size <= error.answer.bytes) break;
          if (this.discarded && (this.refused || error.status === 409)) break;
          this.changed();
          await this.#pause(this.refused ? 2 ** 30 : Math.min(500 * 2 ** failures++, 8000));
        }
        this.changed();
      }
      await this.#stored;
      await chunkStore.forget(this.id);
    });
  }

  async #step() {
    if (this.discarded) {
      await this.#stored;
      return api("DELETE", "takes/part", { query: { rec: this.id } });
    }
    const last = this.ended && this.sending && this.size - this.sent <= PART_BYTES && this.#hasItsTurn;
    const unfinished = this.ended && !this.sending; // it keeps asking, since the computer may settle it
    if (last || unfinished || this.sent < this.size) {
      const { id: rec, episode, sent: offset, began } = this;
      const body = await this.audio.slice(this.sent, this.sent + PART_BYTES).arrayBuffer();
      try {
        const query = { rec, episode, offset, began, clock: Date.now(), wait: 0 };
        const answer = await api("POST", last ? "takes" : "takes/part", { query, body, type: TYPE, seconds: 60 });
        this.sent = answer.bytes;
        if (answer.take && this.ended && this.sent >= this.size) return (this.take = answer.take);
      } catch (error) {
        if (error.status !== 409) throw error;
        this.sent = error.answer.bytes;
      }
    }
    if (this.discarded || this.size - this.sent >= (this.ended ? 1 : PART_BYTES)) return;
    this.trouble = "";
    this.changed();
    await this.#pause(this.ended && this.sending ? 50 : PART_MILLISECONDS);
  }

  #pause(milliseconds) {
    return new Promise((resolve) => {
      this.#wake = resolve;
      setTimeout(resolve, milliseconds);
    });
  }
}
