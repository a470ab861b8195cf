// An action's question, in a sheet that rises from the bottom.

import { atEnd, block, capital, setButtons, Steady } from "./blocks.js";
import { element, ui } from "./dom.js";

const DRAFT_MILLISECONDS = 400;
const body = ui["sheet-body"];
const steady = new Steady(ui.sheet, draw);
let open = null;

function draw() {
  if (!open) return;
  const { ask, field, picked, orphan } = open;
  open.read ||= atEnd(body);
  const unread = ask.careful && !open.read;
  const yes = (label, disabled, more) => ({
    label,
    first: true,
    disabled: disabled || !steady.settled,
    act: steady.guard(() => finish({ yes: true, ...more?.() })),
  });
  const confirming = {
    confirm: () => yes(capital(ask.verb), unread),
    compose: () => yes("Send", !ask.optional && !field.value.trim(), () => ({ text: field.value })),
    pick: () => ask.several && yes("Done", !picked.size, () => ({ picked: [...picked] })),
    quote: () => yes("Write about it"),
  }[ask.form]?.();
  const leaving = { label: ["page", "quote"].includes(ask.form) ? "Close" : "Cancel", act: () => finish({ yes: false }) };
  const resuming = orphan && { label: "Continue", first: true, disabled: !orphan.possible(), act: resume };
  setButtons(ui["sheet-buttons"], [leaving, resuming || confirming].filter(Boolean));
  for (const option of body.querySelectorAll(".option")) option.disabled = !steady.settled;
  ui["sheet-note"].textContent = orphan
    ? "The connection was lost. Nothing was sent, and your text is kept."
    : unread
      ? "Read to the end first."
      : "";
}

function close() {
  const closed = open;
  clearTimeout(closed?.timer);
  open = null;
  ui.sheet.close();
  return closed;
}

function finish(answer) {
  const { field, answered, typed, orphan } = close();
  if (orphan) return typed(field.value);
  answered(field ? { text: field.value, ...answer } : answer);
}

function resume() {
  const { orphan } = open;
  finish({ yes: false });
  orphan.again();
}

function option({ shape, state, label, text }, at) {
  const [name, ...about] = [state, label, text].filter(Boolean).join("  ").split("  ");
  const made = element("button", "option", element("b", "", `${shape} ${name}`.trim()), about.length && element("small", "", about.join(" · ")));
  if (open.ask.several) made.setAttribute("aria-pressed", false);
  made.onclick = steady.guard(() => {
    if (!open.ask.several) return finish({ yes: true, picked: [at] });
    made.setAttribute("aria-pressed", !open.picked.delete(at) && !!open.picked.add(at));
    draw();
  });
  return made;
}

function writing(ask) {
  const field = Object.assign(element("textarea", ""), { value: ask.draft, rows: 4, maxLength: 100_000 });
  field.setAttribute("aria-labelledby", "sheet-title");
  field.placeholder = ask.optional ? "A message, if you like" : "Type or dictate";
  field.oninput = () => {
    const { typed, timer } = open;
    clearTimeout(timer);
    open.timer = setTimeout(() => typed(field.value), DRAFT_MILLISECONDS);
    draw();
  };
  return (open.field = field);
}

function quotable(ask) {
  return ask.blocks.flatMap((each, at) => {
    if (!ask.quotable.includes(at)) return [block(each)];
    const quote = Object.assign(element("button", "quote", "Write about this part"), { onclick: () => finish({ yes: true, picked: [at] }) });
    return [block(each), quote];
  });
}

// `answered` gets the fields of an Answer; `typed` gets the text so far.
export function show(ask, { answered, typed }) {
  if (open) finish({ yes: false });
  open = { ask, answered, typed, picked: new Set() };
  ui["sheet-title"].textContent = ask.title;
  const choosing = ["choose", "pick"].includes(ask.form);
  body.replaceChildren(...(ask.form === "compose" ? [writing(ask)] : choosing ? ask.rows.map(option) : quotable(ask)));
  steady.unsettle();
  ui.sheet.showModal();
  body.scrollTop = 0;
  open.field?.focus();
  draw();
}

// Its action is over. Text that is being written stays on screen, if there is an `orphan` to go on with.
export function abandon(orphan) {
  if (!open?.field || !orphan) return void close();
  open.orphan ??= orphan;
  draw();
}

export { draw as redraw };

// iOS lays its keyboard over the page.
function fit() {
  const covered = Math.max(0, innerHeight - visualViewport.height - visualViewport.offsetTop);
  ui.sheet.style.setProperty("--covered", `${covered}px`);
  ui.sheet.style.setProperty("--room", `${visualViewport.height}px`);
}

visualViewport.addEventListener("resize", fit);
visualViewport.addEventListener("scroll", fit);
body.addEventListener("scroll", draw, { passive: true });
ui.sheet.oncancel = (event) => (event.preventDefault(), finish({ yes: false }));
