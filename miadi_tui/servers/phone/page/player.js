// Plays one thing at a time: a take as it was recorded, or a reply in Mia's voice.

import { api, audioAddress } from "./api.js";

const UNPLAYED = "That did not play. Tap again.";

export class Player {
  current = null;
  loading = false;
  failures = new Map();
  #audio = new Audio();
  #reply = null;

  constructor(changed) {
    this.changed = changed;
    this.#audio.onended = () => this.stop();
    this.#audio.onerror = () => this.current && this.#failed(this.current, this.#reply);
  }

  reconnected() {
    for (const [id, failure] of this.failures) if (failure.offline) this.failures.delete(id);
  }

  stop() {
    this.#audio.pause();
    [this.current, this.loading] = [null, false];
    this.changed();
  }

  // Safari plays only what starts within the tap, so the reply's audio route renders it on demand.
  async toggle(id, source, reply) {
    if (this.current === id) return this.stop();
    this.failures.delete(id);
    [this.current, this.loading, this.#reply, this.#audio.src] = [id, true, reply, audioAddress(source)];
    this.changed();
    try {
      await this.#audio.play();
      this.loading = false;
    } catch (error) {
      if (error.name !== "NotAllowedError") return; // stopped meanwhile, or a media error
      this.failures.set(id, new Error(UNPLAYED));
      this.current = null;
    }
    this.changed();
  }

  // A media error has no words; the service's refusal has. If it has none, its audio is at fault, and goes.
  async #failed(id, reply) {
    const broken = this.#audio.error?.code !== MediaError.MEDIA_ERR_NETWORK;
    let failure = new Error(UNPLAYED);
    try {
      if (reply) await api("POST", `replies/${reply}/voice`, { seconds: 300 });
      if (reply && broken) await api("DELETE", `replies/${reply}/audio`);
    } catch (refusal) {
      failure = refusal;
    }
    this.failures.set(id, failure);
    if (this.current === id) this.current = null;
    this.changed();
  }
}
