// Building elements. Every word goes in as text, never as markup.

export const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

export function button({ label, act, disabled = false, first = false }) {
  return Object.assign(element("button", first ? "first" : "", label), { type: "button", onclick: act, disabled });
}

// `href` comes from the service's `safe_link`.
export function link(href, ...children) {
  return Object.assign(element("a", "", ...children), { href, target: "_blank", rel: "noopener noreferrer" });
}

// Markdown, as the service's `rich_text.tree` gives it.
export function rich(nodes = []) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    if (node.href) return link(node.href, ...rich(node.children));
    return Object.assign(element(node.tag, "", ...rich(node.children)), node.start && { start: node.start });
  });
}

export function when(time, seconds = false) {
  const date = new Date(time);
  if (isNaN(date)) return "";
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return date.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit", ...(seconds && { second: "2-digit" }) });
}

// Moves only the nodes that are out of place, so that a selection or a tap under way is kept.
export function arrange(list, nodes) {
  for (const child of [...list.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, place) => list.children[place] === node || list.insertBefore(node, list.children[place] ?? null));
}
