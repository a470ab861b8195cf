// Turning Web Push on and off.

import { api } from "./api.js";

const worker = navigator.serviceWorker?.register("worker.js").then(() => navigator.serviceWorker.ready, () => null);
let known = null; // the service's key, and the endpoint that it pushes to
let manager = null;
let subscription = null;

const isOn = () => !!subscription && subscription.endpoint === known?.endpoint;

export async function check() {
  manager = (await worker)?.pushManager;
  known = await api("GET", "notices");
  subscription = await manager?.getSubscription();
}

async function turnOn() {
  // Safari asks only within the tap, so nothing may be awaited before this.
  if ((await Notification.requestPermission()) !== "granted") throw new Error("Notices were not allowed.");
  await subscription?.unsubscribe(); // the service has dropped it
  const fresh = await manager.subscribe({ userVisibleOnly: true, applicationServerKey: known.key.replace(/=+$/, "") });
  await api("POST", "notices", { body: JSON.stringify(fresh), type: "application/json" });
  await check();
  return "Notices are on. They come while you are away from the keyboard.";
}

async function turnOff() {
  await api("DELETE", "notices");
  await subscription.unsubscribe();
  await check();
  return "Notices are off.";
}

// A `label` with its `change`, or the `words` for why there is none.
export function offer() {
  if (!known) return {};
  if (isOn()) return { label: "Turn notices off", change: turnOff };
  if (!manager || !window.Notification) {
    const installed = matchMedia("(display-mode: standalone)").matches;
    return { words: installed ? "Notices need iOS 16.4 or later." : "For notices, tap Share, then Add to Home Screen, and open it from there." };
  }
  if (Notification.permission === "denied") return { words: "Notices are blocked in this phone's settings." };
  return { label: "Turn notices on", change: turnOn };
}
