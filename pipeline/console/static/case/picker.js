// The catalogue's products, offered under a product's input.

import { get } from "../lib/api.js";
import { debounced, fill, h, newId } from "../lib/dom.js";
import { t, taka } from "../lib/words.js";

export function addPicker({ element, input }, path, onPick) {
  const list = h("ul.picker", { id: newId(), role: "listbox", hidden: true });
  let products = [];
  let active = -1;

  function draw(found, at = -1) {
    [products, active] = [found, at];
    fill(list, products.map(option));
    list.hidden = !products.length;
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    (list.children[active] ?? list).scrollIntoView({ block: "nearest" });
  }

  function option(product, at) {
    // The input must not lose the focus, or the list would close before the click.
    const events = { onmousedown: (event) => event.preventDefault(), onclick: () => (draw([]), onPick(product)) };
    const about = [product.variants.join(", "), product.sold_out && t("sold_out")].filter(Boolean).join(" · ");
    return h(
      "li",
      { id: `${list.id}-${at}`, role: "option", "aria-selected": String(at === active), ...events },
      h("span", null, product.name, " ", h("span.hint", null, about)),
      h("b", null, taka(product.price)),
    );
  }

  const look = debounced(150, async () => {
    const search = input.value;
    const answer = await get(`${path}/products`, { search }).catch(() => ({ products: [] }));
    if (search === input.value && input === document.activeElement) draw(answer.products);
  });

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && list.hidden) look();
    else if (step) draw(products, (Math.max(active, step < 0 ? 0 : -1) + step + products.length) % products.length);
    else if (event.key === "Enter" && products[active]) list.children[active].click();
    else if (event.key === "Escape" && !list.hidden) draw([]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  Object.entries({ role: "combobox", "aria-controls": list.id, "aria-expanded": false }).forEach((pair) =>
    input.setAttribute(...pair),
  );
  input.addEventListener("input", look);
  input.addEventListener("focus", () => input.value || look());
  input.addEventListener("blur", () => draw([]));
  input.addEventListener("keydown", onKey);
  input.after(list);
  element.classList.add("has-picker");
}
