// The form of any task: a tree of controls in the shape of its data.

import { announce, button, fill, h, newId, notTwice, refill } from "../lib/dom.js";
import { hint, isNeeded, join, label, part, same, split, task, valueAt } from "../lib/task.js";
import { number, t } from "../lib/words.js";
import { markFault } from "./figure.js";
import { isGroup, makeInput } from "./inputs.js";
import { originView } from "./record.js";

const INPUTS = "input, select, textarea";

/** `draft` pairs each field that the clerk had changed with its value. The fields in `leftOut` are the bill's. */
export function makeForm(letter, draft, leftOut) {
  const fields = task.form.fields.filter(([name]) => !leftOut.includes(name));
  const kept = Object.fromEntries((draft || []).map(([name, { value }]) => [name, value]));
  const root = object({ ...task.form, fields }, { ...letter.data, ...kept }, "", letter);
  const element = h("div.fields", null, root.element);
  const touched = () => fields.filter(([name]) => Object.hasOwn(kept, name) || root.child(name).isTouched());
  /** The control at a pointer, or the nearest one round it. */
  const at = (pointer) => split(pointer).reduce((control, name) => control.child?.(name) ?? control, root);
  const district = fields.find(([, field]) => field.kind === "district")?.[0];
  const candidates = h("div.chips.candidates");
  root.child(district)?.box.append(candidates);
  let flagged = [];
  return {
    element,
    read: () => root.read() ?? {},
    typed: () =>
      touched()
        .filter(([, field]) => !["object", "list"].includes(field.kind))
        .map(([name]) => name),
    draft: () => touched().length > 0 && touched().map(([name]) => [name, { value: root.child(name).read() }]),
    focus: (pointer) => at(pointer).box && focusIn(at(pointer).box),

    /** The district follows the address, and an ambiguous place offers its candidates. */
    follow({ data, districts }) {
      const own = root.child(district);
      const asked = letter.errors
        .map(({ message }) => /^the destination could be (.+)/.exec(message)?.[1])
        .find(Boolean);
      const choices = data[district] ? [] : districts.length ? districts : (asked?.split(" or ") ?? []);
      if (!touched().some(([name]) => name === district)) own?.follow(data[district]);
      refill(
        candidates,
        choices.map((choice) => button(".chip", choice, () => own.type(choice))),
      );
    },

    flag(errors, words, isStrict) {
      flagged.forEach((control) => control.flag(null));
      const own = errors.filter(
        (error) => error.field && !leftOut.includes(split(error.field)[0]) && at(error.field) !== root,
      );
      own.toReversed().forEach((error) => at(error.field).flag(words(error), error.waits, isStrict));
      flagged = own.map((error) => at(error.field));
    },
  };
}

/** A row with a button that takes it out. In its `place` then stands the way to bring it back. */
export function removable(row, name) {
  const place = h("div.removable", null, row);
  const set = (isRemoved) => {
    const undo = button(
      ".small",
      t("undo"),
      notTwice(() => set(false)),
    );
    fill(place, isRemoved ? h("p.removed", null, h("span", null, t("removed", { name: name() })), undo) : row);
    (isRemoved ? undo : remover).focus({ preventScroll: true });
    announce(place);
  };
  const remover = button(
    ".small.quiet.remove",
    "×",
    notTwice(() => set(true)),
    { "aria-label": t("remove"), title: t("remove") },
  );
  row.append(remover);
  return { place, isRemoved: () => row.parentNode !== place };
}

function focusIn(box) {
  const inputs = [...box.querySelectorAll(`${INPUTS}, button`)].filter((input) => input.offsetParent);
  const input = inputs.find((each) => each.name === inputs[0].name && each.checked) ?? inputs[0];
  input?.focus({ preventScroll: true });
  input?.scrollIntoView({ block: "nearest" });
}

/** An order cannot be called back, so Enter alone never sends it. */
export function stepOnEnter(event) {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  if (!event.target.matches("input")) return;
  const boxes = [...event.currentTarget.querySelectorAll(".field.single:not([hidden])")];
  const next = boxes[boxes.indexOf(event.target.closest(".field")) + 1];
  if (next) focusIn(next);
}

/** A field with its label, its hint, its evidence and a place for its error. */
function control(field, value, pointer, letter, title, advice) {
  const id = newId();
  const make = { object, list }[field.kind];
  const inner = make ? make(field, value, pointer, letter) : makeInput(field, value, id);
  const note = h("p.note", { id: `${id}-note` });
  const tip = advice && h("p.hint", { id: `${id}-hint` }, advice);
  const isUnchanged = pointer !== null && same(value ?? undefined, valueAt(letter.data, pointer) ?? undefined);
  const origin = isUnchanged && value?.length !== 0 && originView(part(letter.evidence, pointer), pointer);
  const isNullAlready = pointer !== null && valueAt(letter.data, pointer) === null;
  // A doubtful field that may be empty stays in doubt until the clerk says that it is.
  const nothing = h("input", { type: "checkbox", checked: value === null && !isNullAlready });
  const waiver = !isNeeded(field) && h("label.waiver", { hidden: !nothing.checked }, nothing, t("leave_empty"));
  const caption = [h("span", null, title), !field.required && h("span.muted", null, ` (${t("optional")})`)];
  const grouped = make || isGroup(field);
  let isTouched = false;
  const box = h(
    `${grouped ? "fieldset" : "div"}.field.${make ? "nested" : "single"}.kind-${field.kind}`,
    { oninput: () => (origin && origin.remove(), box.classList.add("edited"), (isTouched = true)) },
    grouped ? h("legend", null, caption) : h("label", { for: id }, caption),
    inner.element,
    [note, waiver, origin, tip],
  );
  const described = grouped ? box : box.querySelector(INPUTS);
  described.setAttribute("aria-describedby", `${note.id} ${id}-hint`);
  return {
    box,
    child: inner.child,
    isTouched: () => isTouched,
    type: inner.type,
    follow(now) {
      if (inner.follow(now) && origin) origin.remove();
    },
    read: () => inner.read() ?? (nothing.checked ? null : undefined),
    flag(words, waits, isStrict) {
      const isFaulty = words !== null && !waits;
      fill(note, words);
      markFault(box, described, isFaulty, isStrict);
      if (waiver && isFaulty) waiver.hidden = false;
    },
  };
}

const below = (pointer, name) => (pointer === null ? null : join(pointer, name));

function object(field, value, pointer, letter) {
  const controls = new Map(
    field.fields.map(([name, child]) => [
      name,
      control(child, part(value, name), below(pointer, name), letter, label(name, child), hint(name, child)),
    ]),
  );
  const read = () => {
    const given = [...controls].map(([name, each]) => [name, each.read()]).filter(([, each]) => each !== undefined);
    // An empty list is no sign that the clerk wants the object round it.
    const isWanted = isNeeded(field) || given.some(([, each]) => value || each?.length !== 0);
    return isWanted ? Object.fromEntries(given) : undefined;
  };
  return { element: [...controls.values()].map((each) => each.box), read, child: (name) => controls.get(name) };
}

function list(field, value, pointer, letter) {
  const all = [];
  const rows = () => all.filter((row) => !row.isRemoved());
  const renumber = () =>
    rows().forEach((row, index) => {
      fill(row.box.querySelector("legend > span, label > span"), t("row", { number: number(index + 1) }));
    });
  const element = h("div.rows", { oninput: renumber });
  const add = (entry, place) => {
    const row = control(field.items, entry, place, letter, "");
    row.box.classList.add("row");
    all.push(
      Object.assign(
        row,
        removable(row.box, () => row.box.querySelector("input")?.value ?? ""),
      ),
    );
    element.append(row.place);
    renumber();
    return row;
  };
  const adder = button(".small.add", `+ ${t("add")}`, () => focusIn(add(undefined, null).box));
  if (Array.isArray(value)) value.forEach((entry, index) => add(entry, below(pointer, index)));
  else if (isNeeded(field) && field.items.kind === "object") add(undefined, null);
  const read = () => {
    const entries = rows()
      .map((row) => row.read())
      .filter((entry) => entry !== undefined);
    return entries.length || Array.isArray(value) || isNeeded(field) ? entries : undefined;
  };
  return { element: [element, adder], read, child: (index) => rows()[index] };
}
