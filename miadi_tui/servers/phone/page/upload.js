// One recording on its way to the service. Every request may be repeated: the service places bytes by
// offset, and knows the recording by its id.

import { api } from "./api.js";
import * as chunkStore from "./chunk_store.js";

export const TYPE = "audio/mp4";
const PART_BYTES = 256 * 1024;
const PART_MILLISECONDS = 3000;

export class Upload {
  sent = 0;
  ended = false;
  trouble = "";
  refused = false; // trying again would not help, so it waits for the person
  take = null;
  #stored = Promise.resolve();
  #wake = () => {};

  constructor({ episode, id = crypto.randomUUID(), began = Date.now(), chunks = [], size = 0, discarded = false }, changed) {
    Object.assign(this, { episode, id, began, chunks, size, discarded, changed });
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

  retry(episode) {
    Object.assign(this, { episode, refused: false, trouble: "" });
    this.hurry();
  }

  discard() {
    this.discarded = true;
    this.#stored = this.#stored.then(() => chunkStore.markDiscarded(this));
    this.hurry();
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
          this.refused = [400, 404, 413, 415].includes(error.status);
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
    const last = this.ended && this.size - this.sent <= PART_BYTES;
    if (last || this.sent < this.size) {
      const query = { rec: this.id, episode: this.episode, offset: this.sent, wait: 0 };
      const body = await this.audio.slice(this.sent, this.sent + PART_BYTES).arrayBuffer();
      try {
        const answer = await api("POST", last ? "takes" : "takes/part", { query, body, type: TYPE, seconds: 60 });
        this.sent = answer.bytes;
        if (last) return (this.take = answer.take);
      } catch (error) {
        if (error.status !== 409) throw error;
        this.sent = error.answer.bytes;
      }
    }
    if (!this.ended && !this.discarded && this.size - this.sent < PART_BYTES) {
      this.trouble = "";
      await this.#pause(PART_MILLISECONDS);
    }
  }

  #pause(milliseconds) {
    return new Promise((resolve) => {
      this.#wake = resolve;
      setTimeout(resolve, milliseconds);
    });
  }
}
