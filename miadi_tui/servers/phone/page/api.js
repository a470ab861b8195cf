// Calls to the service. A failure has the service's `status`, or is `offline` if no answer came.

// Storage belongs to this origin alone, whereas the cookie goes to every port of the host.
const key = kept("key") ?? crypto.getRandomValues(new Uint32Array(8)).join("-");
kept("key", key);

export function credentials() {
  return { "X-Miadi-Key": key, ...(kept("secret") && { "X-Miadi-Secret": kept("secret") }) };
}

// An audio element can send no header.
export function audioAddress(path) {
  const url = new URL(path, location);
  url.searchParams.set("key", key);
  url.searchParams.set("tap", Date.now()); // else the browser plays what it kept of that address, even if broken
  return url;
}

export function kept(name, value) {
  try {
    if (value !== undefined) localStorage[name] = value;
    return localStorage[name];
  } catch {} // storage is switched off
}

export async function api(method, path, { query = {}, body, type, seconds = 30 } = {}) {
  let response, answer;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
      method,
      body,
      headers: { ...credentials(), ...(type && { "Content-Type": type }) },
      signal: AbortSignal.timeout(seconds * 1000),
    });
    answer = await response.json();
  } catch {
    throw Object.assign(new Error("No connection to the computer."), { offline: true });
  }
  if (answer.success) return answer;
  throw Object.assign(new Error(sentence(answer.error)), { status: response.status, answer });
}

export function sentence(text) {
  return text.replace(/^[a-z](?![\w-]*\.\w)/, (first) => first.toUpperCase()).replace(/[^.!?]$/, "$&.");
}
