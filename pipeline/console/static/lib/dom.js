// Elements are built here, and text only ever becomes a text node.

const RIGHT_TO_LEFT =
  /([\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+(?:[ ,]+[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+)*)/;
const DIRECTION_MARKS = /[\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const DOUBLE_PRESS = 500;

/** `h("p.note", { title }, "text", child)`. An attribute or a child that is false, null or undefined is left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven).flatMap(isolated));
  return element;
}

/** An Arabic greeting would otherwise pull the numbers after it to its left. */
function isolated(child) {
  if (typeof child !== "string") return child;
  const parts = child.replace(DIRECTION_MARKS, "").split(RIGHT_TO_LEFT);
  const isolate = (textContent) => Object.assign(document.createElement("bdi"), { textContent });
  return parts.map((part, index) => (index % 2 ? isolate(part) : part)).filter((part) => part !== "");
}

/** Fill an element anew if that changes it. What is unfolded stays so, and `data-key` keeps the keyboard's place. */
export function refill(element, ...children) {
  const fresh = fill(element.cloneNode(), children);
  const folds = element.querySelectorAll("details");
  fresh.querySelectorAll("details").forEach((fold, index) => (fold.open = folds[index]?.open ?? fold.open));
  if (fresh.isEqualNode(element)) return;
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...fresh.childNodes);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function button(selector, label, onclick, attributes) {
  return h(`button${selector}`, { type: "button", onclick, ...attributes }, label);
}

export function card(title, ...children) {
  return h("section.card", null, h("h3", null, title), children);
}

export function table(head, rows) {
  const row = (cell, values) =>
    h(
      "tr",
      null,
      values.map((value) => h(cell, null, value)),
    );
  return h(
    "table",
    null,
    h("thead", null, row("th", head)),
    h(
      "tbody",
      null,
      rows.map((each) => row("td", each)),
    ),
  );
}

export const labelled = (text, input) => h("label.labelled", null, h("span", null, text), input);

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Call `work` now, and again after the seconds that it returns, while the page is seen and until `signal` aborts. */
export async function poll(signal, work) {
  while (!signal.aborted) await pause(document.hidden ? 1 : await work());
}

/** `work` is called once the calls have stopped for so many milliseconds. */
export function debounced(milliseconds, work) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds, ...values);
  };
}

let lastPress = -Infinity;

/** For a button that gives way to another: the second click of a double one would land on that. */
export const notTwice = (work) => (event) => {
  const isSecond = event.detail > 0 && event.timeStamp - lastPress < DOUBLE_PRESS;
  lastPress = event.timeStamp;
  if (!isSecond) work();
};

let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true), true);
for (const end of ["pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(end, () => setTimeout(() => (isPressed = false), 100), true);
}

/** A click is lost if its element is redrawn between the press and the release. */
export async function untilReleased() {
  for (let waited = 0; isPressed && waited < 100; waited++) await pause(0.05);
}

/** Tell whoever listens further up that a value has changed. */
export const announce = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

let counter = 0;
export const newId = () => `id-${++counter}`;

const isGiven = (value) => value !== false && value !== null && value !== undefined;
