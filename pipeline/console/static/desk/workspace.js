// A list beside one case, and the way from each case to the next.

import { makeCase } from "../case/case.js";
import { failureView, get, pathOf } from "../lib/api.js";
import { fill, h, poll, untilReleased } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { linkTo, makeList } from "./list.js";
import { report } from "./outcomes.js";

/** `desk` is that of the letters or of the orders. */
export function workspace(desk, signal) {
  let shown = null;
  let current = "";
  let opening = 0;
  let isUnasked = false;
  const list = makeList(desk, signal, () => watch());
  const pane = h("div.pane");
  const element = h("div.workspace", null, list.element, pane);
  const load = () => get(pathOf(desk.kind, current)).catch((failure) => ({ failure }));
  const go = (uid = "") => (uid === current ? open(uid) : (location.hash = linkTo(desk.kind, uid)));

  async function open(uid = "") {
    const own = ++opening;
    const hadCase = Boolean(current);
    shown = null;
    current = uid;
    element.classList.toggle("reading", Boolean(uid));
    list.select(uid);
    pane.inert = Boolean(uid);
    if (!uid) {
      fill(
        pane,
        h(
          "div.welcome",
          null,
          desk.welcome(() => controller.step(1)),
        ),
      );
      return hadCase && list.focus();
    }
    const loaded = await load();
    if (own === opening) show(loaded);
  }

  function show(loaded) {
    const back = h("a", { href: linkTo(desk.kind, "") }, t("back"));
    pane.inert = false;
    shown = loaded.failure ? null : makeCase(desk.kind, current, loaded, controller, isUnasked);
    isUnasked = false;
    fill(pane, shown?.element ?? h("div.welcome", null, failureView(loaded.failure), back));
    pane.scrollTo(0, 0);
    shown?.focus();
  }

  /** A case that could not be loaded is tried again. */
  async function watch() {
    const own = opening;
    if (!current || pane.inert) return;
    const loaded = await load();
    await untilReleased();
    if (own !== opening || signal.aborted || (loaded.failure && loaded.failure.status !== 404)) return;
    if (loaded.failure || !shown?.hear(loaded)) {
      isUnasked = true;
      show(loaded);
    }
  }

  const controller = {
    reload: () => open(current),
    back: linkTo(desk.kind, ""),
    async step(step) {
      const uid = await list.beside(step);
      if (uid) go(uid);
    },
    async finish(deed, answer) {
      report(deed, answer, () => (list.refresh(), watch()));
      if (answer.failure) return;
      const next = await list.after(deed.uid);
      if (signal.aborted || current !== deed.uid) return;
      // The clerk stays where the work is not done.
      const isDone = desk.movesOn && ["result", "dismissed", "pending"].includes(answer.outcome);
      isUnasked = true;
      go(isDone ? next : current);
    },
  };

  // By the keys' places, so that they work under a Bangla layout too.
  const withAlt = {
    KeyJ: () => controller.step(1),
    KeyK: () => controller.step(-1),
    KeyR: () => shown?.act("replay"),
    KeyX: () => shown?.act("dismiss"),
    KeyC: () => pane.querySelector(".copy")?.click(),
    KeyZ: () => document.querySelector("#notice .undo")?.click(),
  };

  function onKey(event) {
    const control = event.ctrlKey || event.metaKey;
    let work = event.altKey && !control && withAlt[event.code];
    if (event.key === "Enter" && control) work = () => shown?.act("correct");
    if (event.key === "Escape" && pane.contains(event.target)) work = list.isShown() ? list.focus : go;
    if (!work || event.isComposing || event.defaultPrevented || document.querySelector("dialog")) return;
    event.preventDefault();
    // A key that is held down must not work through the whole list.
    if (!event.repeat) work();
  }

  addEventListener("keydown", onKey, { signal });
  poll(signal, async () => (await Promise.all([list.refresh(), watch()]))[0]);
  return { element, open };
}
