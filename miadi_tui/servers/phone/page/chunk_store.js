// Recordings kept on the phone until the service has all of them, so that a reload loses nothing.
// Where the browser refuses storage, recording and sending still work.

const opened = new Promise((resolve, reject) => {
  const request = indexedDB.open("miadi-phone", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("chunks", { keyPath: ["id", "offset"] });
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function transact(mode, act) {
  try {
    const transaction = (await opened).transaction("chunks", mode);
    const request = act(transaction.objectStore("chunks"));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch {
    return null;
  }
}

// Bytes rather than the Blob, which Safari cannot always read back.
export async function keep({ id, episode, began }, offset, blob) {
  const bytes = await new Blob([blob]).arrayBuffer();
  return transact("readwrite", (chunks) => chunks.put({ id, offset, episode, began, bytes }));
}

// What the user chose. A mark stays until the service has acted on it; with none, a recording is unfinished.
const MARKS = { sending: -2, discarded: -1 };

export function mark({ id, episode, began }, choice) {
  return transact("readwrite", (chunks) => chunks.put({ id, offset: MARKS[choice], episode, began }));
}

export function forget(id) {
  return transact("readwrite", (chunks) => chunks.delete(IDBKeyRange.bound([id, -Infinity], [id, Infinity])));
}

// Each recording, up to its first gap, oldest first.
export async function kept() {
  const recordings = new Map();
  for (const { id, offset, episode, began, bytes } of (await transact("readonly", (all) => all.getAll())) ?? []) {
    if (!recordings.has(id)) recordings.set(id, { id, episode, began, chunks: [], size: 0 });
    const recording = recordings.get(id);
    if (offset === MARKS.sending) recording.sending = true;
    if (offset === MARKS.discarded) recording.discarded = true;
    if (offset === recording.size) {
      recording.chunks.push(bytes);
      recording.size += bytes.byteLength;
    }
  }
  return [...recordings.values()].sort((a, b) => a.began - b.began);
}
