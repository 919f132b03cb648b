// Ticking several entries of a list, and acting on them at once.

import { button, h, refill } from "../lib/dom.js";
import { confirm } from "../lib/notice.js";
import { t } from "../lib/words.js";
import { decideMany } from "./outcomes.js";

/** Each entry is kept as it was when it was ticked, so that one which has changed since is not acted on. */
export function makeSelection(desk, entries, redraw, onActed) {
  const ticked = new Map();
  const element = h("div.selection");
  let isBusy = false;

  const change =
    (work) =>
    (...values) => (work(...values), redraw());
  const toggle = change(
    (uid) =>
      ticked.delete(uid) ||
      ticked.set(
        uid,
        entries().find((each) => each.uid === uid),
      ),
  );
  const tickAll = change(() => entries().forEach((entry) => ticked.has(entry.uid) || ticked.set(entry.uid, entry)));
  const clear = change(() => ticked.clear());

  async function act(action) {
    const chosen = [...ticked.values()];
    if (isBusy) return;
    if (action === "sheet") return desk.sheet(chosen).then(onActed);
    const title = `${t(action)}: ${t("selected", { count: chosen.length })}`;
    if (desk.asksFirst && !(await confirm(title, [h("p", null, t(`${action}_hint`)), desk.sumUp(chosen)], t(action))))
      return;
    isBusy = true;
    const isAnswered = await decideMany(
      desk.kind,
      action,
      chosen.map((entry) => [entry.uid, desk.seen(entry)]),
      onActed,
    );
    isBusy = false;
    if (isAnswered) clear();
  }

  function draw() {
    const small = (key, work) => button(".small", t(key), work, { "data-key": `bulk-${key}` });
    const hasRest = entries().some((entry) => !ticked.has(entry.uid));
    const closer = button(".small.quiet", "×", clear, { "aria-label": t("select_none") });
    const actions = () => desk.bulkActions([...ticked.values()]).map((action) => small(action, () => act(action)));
    refill(
      element,
      ticked.size > 0 && [
        h(
          "div",
          null,
          h("b", null, t("selected", { count: ticked.size })),
          hasRest && small("select_all", tickAll),
          closer,
        ),
        h("div", null, actions()),
      ],
    );
  }

  function checkbox({ uid }) {
    const own = { checked: ticked.has(uid), tabindex: -1, "aria-label": t("select"), "data-key": `tick-${uid}` };
    return h("label.tick", null, h("input", { type: "checkbox", onchange: () => toggle(uid), ...own }));
  }

  return { element, draw, checkbox, clear };
}
