// The task's fields: where they are, what they are called, and how their values read.

import { get } from "./api.js";
import { lookUp, number, t, taka } from "./words.js";

const COLOURS = 8;
export let task;

export async function loadTask() {
  task = await get("task");
}

export const split = (pointer) =>
  pointer
    .split("/")
    .slice(1)
    .map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~"));

export const join = (pointer, name) => `${pointer}/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`;

export const part = (value, name) => (value && Object.hasOwn(value, name) ? value[name] : undefined);

export const valueAt = (data, pointer) => split(pointer).reduce(part, data);

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export const isNeeded = (field) => field.required && !field.nullable;

/** The fields on the way to a pointer, each with its name or index. */
function path(pointer) {
  let field = task.form;
  return split(pointer).map((name) => {
    const child = field?.fields.find(([own]) => own === name)?.[1];
    const isIndex = !child && Boolean(field?.items);
    field = child ?? field?.items;
    return { name, field, isIndex };
  });
}

const spaced = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
const ownWords = (name) => (task.built_in ? lookUp("fields", name) : undefined);

export const label = (name, field) => field?.title ?? ownWords(name)?.name ?? spaced(name);
export const hint = (name, field) => (ownWords(name) ? ownWords(name).hint : field.description);

/** Such as "Items 2 › Quantity". */
export function fieldName(pointer) {
  const [, line, figure] = /^\/\$bill\/(?:lines\/(\d+)\/)?(\w+)$/.exec(pointer) ?? [];
  if (figure)
    return line
      ? `${t("item")} ${number(Number(line) + 1)} › ${t(figure === "price" ? "line_price" : figure)}`
      : t(figure);
  const steps = path(pointer ?? "").map(({ name, field, isIndex }, index) => {
    if (isIndex) return name === "*" ? "" : ` ${number(Number(name) + 1)}`;
    return `${index ? " › " : ""}${label(name, field)}`;
  });
  return steps.join("") || t("whole_message");
}

/** The class that gives a field its colour, in the message and in the form. */
export function colour(pointer) {
  const leaves = (field) => (field.items ? leaves(field.items) : field.fields.length ? inner(field) : [field]);
  const inner = (field) => field.fields.flatMap(([, child]) => leaves(child));
  const field = path(pointer).at(-1)?.field;
  return `colour-${Math.max(0, leaves(task.form).indexOf(field && leaves(field)[0])) % COLOURS}`;
}

export function show(value, field) {
  if (value === null || value?.length === 0) return "—";
  if (typeof value === "boolean") return t(value ? "yes" : "no");
  if (typeof value === "number") return number(value, { maximumFractionDigits: 10 });
  if (Array.isArray(value)) return value.map((entry) => show(entry, field?.items)).join(", ");
  if (typeof value === "object")
    return textValues(value, field)
      .map((leaf) => leaf.text)
      .join(" ");
  return (field?.kind === "choice" && task.built_in && lookUp("labels", value)) || value;
}

/** Such as "Panjabi XL × 2, lungi × 1". A task with no goods has its fields instead. */
export function goodsOf(data) {
  if (!task.amounts.length)
    return textValues(data)
      .map((leaf) => `${fieldName(leaf.pointer)}: ${leaf.text}`)
      .join(" · ");
  const item = ({ product, variant = [], quantity }) => [product, ...variant, quantity && `× ${number(quantity)}`];
  return (data.items ?? [data]).map((each) => item(each).filter(Boolean).join(" ")).join(", ");
}

/** An order in one line. */
export function describe(data) {
  if (!task.amounts.length) return goodsOf(data);
  const amounts = task.amounts.map((name, at) => `${t(at ? "to_collect" : "total")} ${taka(data[name])}`);
  return [data.name, goodsOf(data), data.district, ...amounts].filter(Boolean).join(" · ");
}

/** Each value of the data that is not null, as text with its pointer. */
export function textValues(value, field = task.form, pointer = "") {
  if (value === null || value?.length === 0) return [];
  if (typeof value !== "object" || (Array.isArray(value) && field?.items?.kind !== "object")) {
    return [{ pointer, text: show(value, field) }];
  }
  return Object.entries(value).flatMap(([name, each]) => {
    const child = field?.fields.find(([own]) => own === name)?.[1] ?? field?.items ?? null;
    return textValues(each, child, join(pointer, name));
  });
}
