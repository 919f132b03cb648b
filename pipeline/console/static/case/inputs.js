// The inputs for single values. Each gives its `element`, and a `read` that is undefined while it is blank.

import { announce, h, newId } from "../lib/dom.js";
import { isNeeded, same, show } from "../lib/task.js";
import { t } from "../lib/words.js";

const MOST_RADIOS = 6;
const LONGEST_LINE = 200;

export function makeInput(field, value, id) {
  if (field.kind === "set") return checkboxes(field, value);
  if (field.kind !== "choice") return typed(field, value, id);
  return isGroup(field) ? radios(field, value) : select(field, value, id);
}

export const isGroup = ({ kind, choices }) => kind === "set" || (kind === "choice" && choices.length <= MOST_RADIOS);

/** The server reads the text, so that ২, 1.5k and Comilla work as they do in a message. */
function typed(field, value, id) {
  const text = value === undefined || value === null ? "" : typeof value === "string" ? value : JSON.stringify(value);
  const isLong = field.kind === "json" || field.maxLength > LONGEST_LINE || /[\r\n]/.test(text) || text.length > 60;
  const suggestions = field.kind === "district" && districts(field);
  const inputmode = field.evidence === "phone" ? "tel" : field.kind === "number" && "decimal";
  const shared = { id, autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const input = isLong
    ? h("textarea", { ...shared, rows: 2 })
    : h("input", { ...shared, type: "text", inputmode, enterkeyhint: "next", list: suggestions && suggestions.id });
  input.value = text;
  let untouched = input.value;
  input.addEventListener("input", () => (untouched = null));
  return {
    element: [input, suggestions],
    read: () => (untouched === null ? input.value.trim() || undefined : text ? value : undefined),
    type: (own) => ((input.value = own), announce(input)),
    /** Show what the server has made of the other fields. Returns whether that is another value. */
    follow: (own) => (input.value = own ?? "") !== text,
  };
}

function districts({ choices, latin }) {
  return h(
    "datalist",
    { id: newId() },
    choices.map((value, index) => h("option", { value, label: latin[index] })),
  );
}

function select(field, value, id) {
  const options = field.choices.map((choice) => h("option", { selected: same(choice, value) }, show(choice, field)));
  const element = h("select", { id }, h("option", null, "—"), options);
  return { element, read: () => field.choices[element.selectedIndex - 1] };
}

function radios(field, value) {
  const choices = isNeeded(field) ? field.choices : [...field.choices, undefined];
  const { element, chosen } = boxes("radio", field, choices, (choice) => same(choice, value ?? undefined));
  return { element, read: () => chosen()[0] };
}

function checkboxes(field, value) {
  const had = (choice) => Array.isArray(value) && value.some((entry) => same(entry, choice));
  const { element, chosen } = boxes("checkbox", field.items, field.items.choices, had);
  const read = () => {
    const now = chosen();
    if (now.length === value?.length && now.every(had)) return value;
    return now.length || isNeeded(field) ? now : undefined;
  };
  return { element, read };
}

function boxes(type, field, choices, isChecked) {
  const name = newId();
  const inputs = choices.map((choice) => h("input", { type, name, checked: isChecked(choice) }));
  const words = (choice) => (choice === undefined ? t("none") : show(choice, field));
  const labels = choices.map((choice, index) => h("label.choice", null, inputs[index], words(choice)));
  return { element: h("div.choices", null, labels), chosen: () => choices.filter((_, index) => inputs[index].checked) };
}
