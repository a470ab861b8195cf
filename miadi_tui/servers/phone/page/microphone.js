// The microphone: hands over a chunk each second, and keeps the screen awake meanwhile.

import { TYPE } from "./upload.js";

export function cannotRecord() {
  if (!isSecureContext) return "The microphone needs HTTPS. Open the link from `miadi-console phone link`.";
  return window.MediaRecorder?.isTypeSupported(TYPE) ? "" : "This browser cannot record MP4 audio. Use Safari.";
}

// Safari grants the lock only within a tap, and drops it whenever the page goes out of sight.
function stayAwake() {
  let lock;
  const ask = () => document.hidden || (lock = navigator.wakeLock?.request("screen").catch(() => null));
  ask();
  document.addEventListener("visibilitychange", ask);
  return () => {
    document.removeEventListener("visibilitychange", ask);
    lock?.then((held) => held?.release());
  };
}

// Resolves, once recording, to the function that stops it. `ended` also follows a call or an unplugging.
export async function record({ chunk, level, ended }) {
  const context = new AudioContext(); // within the tap, or Safari leaves it suspended
  const letSleep = stayAwake();
  let stream, recorder;
  const release = () => {
    letSleep();
    stream?.getTracks().forEach((track) => track.stop());
    context.close();
  };
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    recorder = new MediaRecorder(stream, { mimeType: TYPE, audioBitsPerSecond: 64_000 });
    recorder.start(1000);
  } catch (error) {
    release();
    throw new Error(
      error.name === "NotAllowedError"
        ? "The microphone is not allowed. In Safari's page menu, choose Website Settings, then Microphone."
        : `The microphone did not open: ${error.message}`,
    );
  }
  const stop = () => recorder.state !== "inactive" && recorder.stop();
  // On an iPhone, a call or Siri mutes the track and does not end it. It may also begin muted.
  const [track] = stream.getAudioTracks();
  track.addEventListener("mute", stop);
  setTimeout(() => track.muted && stop(), 1000);
  const analyser = new AnalyserNode(context, { fftSize: 2048 });
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);
  const meter = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    level(Math.sqrt(Math.min(1, Math.max(...samples))));
  }, 100);

  recorder.ondataavailable = (event) => chunk(event.data);
  recorder.onstop = () => {
    clearInterval(meter);
    release();
    ended();
  };
  return stop;
}
