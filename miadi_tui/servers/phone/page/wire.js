// The queue's stream, and what is sent back on it. Nothing is kept to be sent later.

import { api, credentials } from "./api.js";

const SILENT_MILLISECONDS = 25_000; // the service beats every 10 s
const PING_MILLISECONDS = 3000;

export class Wire {
  session = null;
  #last = "";
  #ahead = 0; // the service's clock less ours
  #calls = 0;
  #abort = null;
  #watchdog;

  // `lost` gets the status of a refusal, if there was one.
  constructor({ told, lost }) {
    Object.assign(this, { told, lost });
  }

  get now() {
    return Date.now() + this.#ahead;
  }

  // Connects, or makes sure of a connection that may have died while the phone slept.
  ensure() {
    if (!this.#abort) return void this.#listen();
    if (!this.session) return;
    this.#expect(PING_MILLISECONDS);
    this.send({ type: "Ping" }).catch(() => {});
  }

  drop() {
    this.#abort?.abort();
  }

  nextCall() {
    return ++this.#calls;
  }

  async send(message) {
    const session = this.session;
    if (!session) throw new Error("No connection, so nothing was sent.");
    const query = { session, at: Math.round(this.now) };
    try {
      await api("POST", "now", { query, body: JSON.stringify(message), type: "application/json", seconds: 10 });
    } catch (error) {
      if (session === this.session) this.drop();
      throw error;
    }
  }

  #expect(milliseconds) {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.drop(), milliseconds);
  }

  #take(message) {
    if (message.type === "Hello") this.session = this.#last = message.session;
    if (message.now) this.#ahead = message.now * 1000 - Date.now();
    this.told(message);
  }

  async #listen() {
    const { signal } = (this.#abort = new AbortController());
    let status;
    this.#expect(SILENT_MILLISECONDS);
    try {
      const response = await fetch(`api/now?replaces=${this.#last}`, { headers: credentials(), signal });
      status = response.status;
      const [reader, decoder] = [response.body.getReader(), new TextDecoder()];
      for (let rest = "", read; response.ok && !(read = await reader.read()).done; ) {
        this.#expect(SILENT_MILLISECONDS);
        const events = (rest + decoder.decode(read.value, { stream: true })).split("\n\n");
        rest = events.pop();
        for (const event of events) if (event.startsWith("data:")) this.#take(JSON.parse(event.slice(5)));
      }
    } catch (error) {
      if (!signal.aborted) console.warn(error);
    }
    clearTimeout(this.#watchdog);
    this.drop();
    this.session = this.#abort = null;
    this.lost(status);
  }
}
