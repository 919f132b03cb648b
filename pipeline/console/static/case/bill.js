// The bill: its lines, and the figures below them. A figure is the server's until the clerk types over it.

import { button, fill, h, refill } from "../lib/dom.js";
import { task } from "../lib/task.js";
import { number, t, taka } from "../lib/words.js";
import { makeFigure } from "./figure.js";
import { removable } from "./form.js";
import { makeLine } from "./line.js";

export const BILLED = ["items", "product", "quantity"];
// A figure that is typed frees those that follow from it.
const FREES = {
  lines: ["total", "collect"],
  delivery: ["total", "collect"],
  discount: ["total", "collect"],
  total: ["collect"],
  advance: ["collect"],
  collect: ["advance"],
};
const LINE_FIELD = /^\/(?:items|\$bill\/lines)\/(\d+)\/(\w+)/;

export function makeBill(path, view, draft) {
  const isParcel = task.amounts.length > 1;
  const names = ["delivery", "discount", "total", ...(isParcel ? ["advance", "collect"] : [])];
  const free = (name) => FREES[name].forEach((other) => figures[other]?.reset());
  const figures = Object.fromEntries(names.map((name) => [name, makeFigure(t(name), draft?.[name], () => free(name))]));
  const ordered = Number(
    view.errors.map(({ message }) => /^the message orders (\d+) products$/.exec(message)?.[1]).find(Boolean) ?? 0,
  );
  const [list, notes] = [h("div.lines"), h("div.bill-notes")];
  const waiver = h("input", { type: "checkbox", checked: draft?.is_waived });
  const waiverLabel = h("label.waiver", { hidden: !waiver.checked }, waiver, t("waive_amount"));
  const lines = [];
  let isTouched = Boolean(draft);
  let areLinesTouched = Boolean(draft?.lines);

  function add(item, typed) {
    const line = makeLine(view.has_catalogue && path, item, typed, isParcel, () => free("lines"));
    lines.push(Object.assign(line, removable(line.element, line.name)));
    list.append(line.place);
    return line;
  }

  const given = isParcel ? (view.data.items ?? []) : [view.data];
  const start =
    draft?.lines ?? Array.from({ length: Math.max(given.length, ordered, 1) }, (_, at) => ({ item: given[at] }));
  start.forEach(({ item, typed }) => add(item, typed));
  const filled = () => lines.filter((line) => !line.isRemoved() && line.read());
  const typedFigures = () => Object.fromEntries(names.map((name) => [name, figures[name].typed()]));

  /** The input that an error or a piece of evidence is about. */
  function inputAt(pointer, part = 0) {
    const [, index, name] = LINE_FIELD.exec(pointer) ?? [];
    const line = (at) => filled()[at] ?? lines.find((each) => !each.isRemoved());
    if (name) return line(Number(index) + part)?.inputs[name];
    if (BILLED.includes(pointer.slice(1))) return line(part)?.inputs[pointer === "/quantity" ? "quantity" : "product"];
    const amount = task.amounts.indexOf(pointer.slice(1));
    if (amount === 0 && filled().length > 1 && !isParcel) return line(part).inputs.price;
    return figures[amount < 0 ? pointer.replace("/$bill/", "") : ["total", "collect"][amount]];
  }

  function show({ bills, offers, quoted }) {
    const [first] = bills;
    const priced = bills.flatMap((bill) => (isParcel ? bill.lines : [bill.lines[0]]));
    lines.forEach((line) => line.show(priced[filled().indexOf(line)] ?? {}));
    names.forEach((name) => figures[name].show(first[name]));
    figures.total.element.hidden = bills.length > 1;
    const isPriced = first.lines.length > 0 && first.lines.every((line) => line.price !== null);
    const sum = first.lines.reduce((total, line) => total + line.price, first.delivery - first.discount);
    figures.total.offer(offers);
    [figures.delivery, ...filled().map((line) => line.inputs.unit_price)].forEach((figure) => figure.offer(quoted));
    refill(
      notes,
      isPriced &&
        first.total !== null &&
        Math.abs(sum - first.total) >= 1 &&
        h("p.banner.warn", null, t("lines_differ", { sum: taka(sum) })),
      bills.length > 1 &&
        h(
          "p.banner",
          null,
          t("split_into", { count: bills.length, totals: bills.map((bill) => taka(bill.total)).join(" + ") }),
        ),
    );
  }

  const adder = button(".small.add", `+ ${t(isParcel ? "add_item" : "add_order")}`, () => add().inputs.product.focus());
  list.addEventListener("input", () => (areLinesTouched = true));
  const element = fill(
    h("div.bill", { oninput: () => (isTouched = true) }),
    ordered > 1 && h("p.hint", null, t("split_hint")),
    list,
    h("div", null, adder),
    h(
      "div.figures",
      null,
      names.map((name) => h(`div.figure-${name}`, null, figures[name].element)),
    ),
    notes,
    waiverLabel,
  );

  return {
    element,
    show,
    draft: () =>
      isTouched && {
        ...typedFigures(),
        is_waived: waiver.checked,
        lines: areLinesTouched ? filled().map((line) => ({ item: line.read(), typed: line.typed() })) : undefined,
      },
    warning: () =>
      filled().length < ordered && t("fewer_products", { ordered: number(ordered), count: filled().length }),

    read() {
      const items = filled().map((line) => line.read());
      const bill = { ...typedFigures(), lines: filled().map((line) => line.typed()), is_waived: waiver.checked };
      return isParcel ? { goods: { items }, bill } : { goods: items[0], further: items.slice(1), bill };
    },

    focus(pointer, part) {
      const input = inputAt(pointer, part);
      input?.focus();
      return Boolean(input);
    },

    flag(errors, words, isStrict) {
      const faults = errors.filter((error) => error.field).map((error) => [inputAt(error.field, error.part), error]);
      for (const input of [...lines.flatMap((line) => Object.values(line.inputs)), ...Object.values(figures)]) {
        const error = faults.find(([own]) => own === input)?.[1];
        input.flag(error && !error.waits ? words(error) : null, isStrict);
      }
      const lacksAmount = errors.some((error) => task.amounts.includes(error.field?.slice(1)));
      if (isStrict && isParcel && lacksAmount) waiverLabel.hidden = false;
    },
  };
}
