// The small inputs of a bill.

import { announce, button, fill, h, newId, refill } from "../lib/dom.js";
import { taka } from "../lib/words.js";

/** An input with its label, and a place for its error. */
export function makeCell(label, value, attributes) {
  const id = newId();
  const note = h("p.note", { id: `${id}-note` });
  const shared = {
    id,
    type: "text",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    enterkeyhint: "next",
  };
  const input = h("input", { ...shared, value, "aria-describedby": note.id, ...attributes });
  const element = h(
    "div.field.single.cell",
    { oninput: () => element.classList.add("edited") },
    h("label", { for: id }, label),
    input,
    note,
  );
  return {
    element,
    input,
    focus: () => (input.focus({ preventScroll: true }), input.scrollIntoView({ block: "nearest" })),
    flag(words, isStrict) {
      fill(note, words);
      markFault(element, input, words !== null, isStrict);
    },
  };
}

/** What is still being typed is not yet called wrong, unless the clerk has tried to send it. */
export function markFault(box, input, isFaulty, isStrict) {
  if (isStrict || !box.contains(document.activeElement)) box.classList.remove("edited");
  box.classList.toggle("faulty", isFaulty);
  input.setAttribute("aria-invalid", isFaulty);
}

/** An amount of taka. It shows the server's figure, which for typed text is how that was read. */
export function makeFigure(label, draft, onTyped) {
  let typed = draft ?? "";
  let figure = null;
  const cell = makeCell(label, typed, { inputmode: "decimal", maxlength: 40, placeholder: "—" });
  const { element, input } = cell;

  function draw() {
    element.classList.toggle("typed", Boolean(typed));
    if (input === document.activeElement && element.classList.contains("edited")) return;
    const text = figure === null ? typed : String(Math.round(figure * 100) / 100);
    if (input.value === text) return;
    input.value = text;
    if (input === document.activeElement) input.select();
  }

  input.addEventListener("input", () => {
    typed = input.value.trim();
    figure = null;
    onTyped();
  });
  input.addEventListener("focus", () => input.select());
  input.addEventListener("blur", draw);
  element.classList.add("figure");
  const chips = element.appendChild(h("div.chips"));
  const type = (text) => ((input.value = text), announce(input));
  return {
    ...cell,
    typed: () => typed,
    reset: () => (typed = ""),
    show: (value) => ((figure = value ?? null), draw()),
    /** Amounts to pick from, while it has none. */
    offer(amounts) {
      const chip = (amount) => button(".chip", taka(amount), () => type(String(amount)));
      refill(chips, figure === null && amounts.map(chip));
    },
  };
}
