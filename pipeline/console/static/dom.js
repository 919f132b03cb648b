// Elements are built here, and text only ever becomes a text node.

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
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

/** Fill an element anew without losing the keyboard's place, which `data-key` names. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function button(selector, label, onclick, attributes) {
  return h(`button${selector}`, { type: "button", onclick, ...attributes }, label);
}

export function card(title, ...children) {
  return h("section.card", null, h("h3", null, title), children);
}

export function table(head, rows) {
  const row = (cell, values) => h("tr", null, values.map((value) => h(cell, null, value)));
  return h("table", null, h("thead", null, row("th", head)), h("tbody", null, rows.map((each) => row("td", each))));
}

/** Call `work` now, and again after the seconds that it returns, while the page is seen and until `signal` aborts. */
export async function poll(signal, work) {
  while (!signal.aborted) {
    const seconds = document.hidden ? 1 : await work();
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

let fading;

/** One line of feedback. Good news fades; anything else stays until the clerk closes it or acts again. */
export function notify(kind, ...children) {
  const place = document.getElementById("notice");
  clearTimeout(fading);
  fill(place, kind && h(`div.notice.${kind}`, null, children));
  if (kind === "good") fading = setTimeout(() => notify(null), 10_000);
}

let counter = 0;
export const newId = () => `id-${++counter}`;

const isGiven = (value) => value !== false && value !== null && value !== undefined;
