// The red button and what stands around it. Only a tap on Stop sends a recording.

import { ui } from "./dom.js";
import { cannotRecord, record } from "./microphone.js";
import { Upload } from "./upload.js";

const SETTLING_MILLISECONDS = 700; // the second tap of a double tap falls within it

export class Recorder {
  #upload = null;
  #stop = null; // null while the microphone opens
  #settling = null;

  // `started` and `ended` get the upload; `say` gets an error, or null to clear the last.
  constructor({ episode, changed, started, ended, say }) {
    Object.assign(this, { episode, changed, started, ended, say });
    ui.record.onclick = () => (this.#upload ? this.#send() : this.#begin());
    ui.discard.onclick = () => {
      const upload = this.#upload;
      if (!upload || !confirm("Discard this recording?")) return;
      upload.discard(); // even if a call ended it while the question was open
      this.#stop?.();
    };
  }

  get busy() {
    return !!this.#upload;
  }

  draw() {
    ui.app.classList.toggle("recording", !!this.#stop);
    ui.record.classList.toggle("settling", !!this.#settling);
    ui.record.ariaLabel = this.#stop ? "Stop and send" : "Record";
    ui.record.disabled = !!this.#settling || (this.busy ? !this.#stop : !this.episode() || !!cannotRecord());
    ui.hint.textContent = this.#hint();
  }

  #hint() {
    if (!this.busy) return this.episode() ? "Tap to speak" : "Choose an episode first";
    if (!this.#stop) return "Opening the microphone…";
    return this.#upload.trouble ? "Still recording. Tap to have it sent later." : "Recording. Tap to send.";
  }

  #settle() {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => ((this.#settling = null), this.changed()), SETTLING_MILLISECONDS);
    this.changed();
  }

  #send() {
    this.#upload.send();
    this.#stop();
    this.#settle();
  }

  async #begin() {
    const upload = (this.#upload = new Upload({ episode: this.episode().path }, this.changed));
    this.say(null);
    const level = (value) => {
      const seconds = Math.floor((Date.now() - upload.began) / 1000);
      ui.clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
      ui.record.style.setProperty("--level", value);
    };
    const ended = () => {
      if (!upload.discarded && !upload.size) {
        this.say(new Error("Nothing was recorded. Try again."));
        upload.discard();
      } else if (!upload.discarded && !upload.sending) {
        this.say(new Error("Recording stopped: a call, Siri or another app took the microphone."));
      }
      upload.end();
      this.#upload = this.#stop = null;
      this.#settle(); // a tap meant for Stop must not begin another
      this.ended(upload);
    };
    try {
      this.#stop = await record({ chunk: (blob) => upload.add(blob), level, ended });
    } catch (error) {
      this.#upload = null;
      return this.say(error);
    }
    upload.began = Date.now();
    level(0);
    this.#settle();
    this.started(upload);
  }
}
