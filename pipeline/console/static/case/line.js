// One line of a bill: a product from the catalogue or in the clerk's words, its count and its price.

import { announce, fill, h, newId } from "../lib/dom.js";
import { label } from "../lib/task.js";
import { t } from "../lib/words.js";
import { makeCell, makeFigure } from "./figure.js";
import { addPicker } from "./picker.js";

/** `path` is the case's, if its shop has a catalogue. `read` gives nothing while the line is blank. */
export function makeLine(path, item = {}, typed = {}, hasVariants, onPriced) {
  const texts = {
    product: item.product ?? "",
    variant: item.variant?.join(", ") ?? "",
    quantity: String(item.quantity ?? ""),
  };
  const variants = h("datalist", { id: newId() });
  const inputs = {
    product: makeCell(label("product"), texts.product, { maxlength: 200 }),
    ...(hasVariants && { variant: makeCell(label("variant"), texts.variant, { list: variants.id }) }),
    quantity: makeCell(label("quantity"), texts.quantity, { inputmode: "decimal", maxlength: 40 }),
    unit_price: makeFigure(t("unit_price"), typed.unit_price, () => (inputs.price.reset(), onPriced())),
    price: makeFigure(t("line_price"), typed.price, () => (inputs.unit_price.reset(), onPriced())),
  };
  const text = (name) => inputs[name].input.value.trim();
  inputs.quantity.input.addEventListener("input", () => inputs.price.reset());

  function pick(product) {
    const [only] = product.variants.length === 1 ? product.variants : [];
    inputs.product.input.value = only && !hasVariants ? `${product.name} ${only}` : product.name;
    fill(
      variants,
      product.variants.map((value) => h("option", { value })),
    );
    if (hasVariants && only) inputs.variant.input.value = only;
    if (!text("quantity")) inputs.quantity.input.value = "1";
    inputs.unit_price.reset();
    inputs.price.reset();
    announce(element);
    const next = hasVariants && product.variants.length > 1 ? inputs.variant : inputs.quantity;
    next.focus();
    next.input.select();
  }

  if (path) addPicker(inputs.product, path, pick);
  Object.entries(inputs).forEach(([name, each]) => each.element.classList.add(`cell-${name}`));
  const element = h(
    "div.line",
    { role: "group", "aria-label": t("item") },
    Object.values(inputs).map((each) => each.element),
    variants,
  );

  /** What was not retyped stays as it was, commas and all. */
  function valueOf(name) {
    if (text(name) === texts[name].trim()) return item[name];
    return name === "variant"
      ? text(name)
          .split(/\s*,\s*/)
          .filter(Boolean)
      : text(name) || undefined;
  }

  return {
    element,
    inputs,
    name: () => text("product"),
    typed: () => ({ unit_price: inputs.unit_price.typed(), price: inputs.price.typed() }),
    show: (line) => (inputs.unit_price.show(line.unit_price), inputs.price.show(line.price)),
    read() {
      const own = { product: valueOf("product"), quantity: valueOf("quantity") };
      const isBlank = !text("product") && !text("quantity") && !inputs.unit_price.typed() && !inputs.price.typed();
      return !isBlank && (hasVariants ? { ...item, ...own, variant: valueOf("variant") ?? [] } : own);
    },
  };
}
