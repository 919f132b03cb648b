// One letter or order, and what a clerk can do with it.

import { decide } from "../desk/outcomes.js";
import { pathOf } from "../lib/api.js";
import { button, fill, h, refill } from "../lib/dom.js";
import { notify } from "../lib/notice.js";
import { describe, same, task } from "../lib/task.js";
import { DAY_AND_TIME, date, personName, reasonName, t } from "../lib/words.js";
import { askAbout, chooseAction, splitActions } from "./actions.js";
import { makeEditor } from "./editor.js";
import { attemptsView, errorsView, questionView } from "./record.js";
import { chatView, historyView, messageCard, sentView, stageBadge, whyView } from "./story.js";

const KEYS = { correct: "Ctrl Enter", replay: "Alt R", dismiss: "Alt X" };
// For this long, a case that came up by itself takes no action: the press was meant for the one before.
const UNSEEN = 600;

/** `controller` has `step` to another case, `reload`, the link `back`, and `finish`, for an action's answer. */
export function makeCase(kind, uid, view, controller, isUnasked) {
  const { entry, order, seen } = view;
  const path = pathOf(kind, uid);
  const editor = view.actions.includes("correct") && makeEditor(path, view, onEdited);
  const [banner, refusal, bar] = [h("div", { role: "status" }), h("div.refusal", { role: "alert" }), h("div.actions")];
  const chat = view.turns && chatView(view.turns, editor?.focus);
  const heading = h("h2", { tabindex: -1 }, titleOf(view));
  let isBusy = false;
  let isUnseen = isUnasked;
  setTimeout(() => ((isUnseen = false), drawBar()), UNSEEN);

  const isDirty = () => Boolean(editor && editor.isDirty());
  const offered = () => splitActions(view, isDirty());

  async function act(action) {
    if (isBusy || isUnseen || !offered().flat().includes(action)) return;
    if (action === "discard") return (editor.forget(), controller.reload());
    setBusy(true);
    const own = await askAbout(action, view, editor, path);
    if (own) {
      notify(null);
      const answer = await decide(kind, uid, { action, ...seen, ...own });
      const excerpt = order ? describe(order.data) : entry.excerpt;
      if (answer.outcome === "refused") await refuse(answer.errors);
      else await controller.finish({ uid, action, excerpt, isOfChat: Boolean(chat), onAnswer }, answer);
    }
    setBusy(false);
  }

  /** A draft is kept until the worker has taken it. A conversation takes one though other fields stay open. */
  function onAnswer(action, { outcome, is_repeat: isRepeat }) {
    if (action === "correct" && !isRepeat && (outcome === "result" || (chat && outcome === "dead_letter")))
      editor.forget();
  }

  function setBusy(busy) {
    isBusy = busy;
    if (busy) fill(refusal);
    drawBar();
  }

  async function refuse(errors) {
    if (editor) await editor.showFaults();
    const faults = errors.filter((error) => !error.waits);
    fill(refusal, h("div.banner.bad", null, h("b", null, t("refused")), errorsView(faults, editor?.explain)));
  }

  function onEdited(isTyping) {
    if (isTyping) fill(refusal);
    drawBar();
  }

  function drawBar() {
    const [main, rest] = offered();
    const state = { "aria-disabled": (isBusy || isUnseen) && "true" };
    const name = (action) => t(action === "correct" && !seen.letter ? "save" : action);
    const actionButton = (action, index) =>
      button(`.${action}.${index ? "" : "primary"}`, name(action), () => act(action), {
        title: [t(`${action}_hint`), KEYS[action] && `(${KEYS[action]})`].filter(Boolean).join(" "),
        "data-key": action,
        ...state,
      });
    const more = async () => isBusy || act(await chooseAction(offered()[1]));
    bar.hidden = !main.length;
    refill(
      bar,
      editor && editor.amountsView(),
      main.map(actionButton),
      rest.length > 0 && button(".others", t("more"), more, { "data-key": "others", ...state }),
    );
    bar.setAttribute("aria-busy", isBusy);
  }

  /** Takes in how the case stands now. False if it is better drawn anew. */
  function hear(now) {
    const hasMoved = !same(now.seen, seen);
    if (isBusy) return true;
    if ((view.queued && !now.queued) || (hasMoved && !isDirty() && kind === "orders")) return false;
    chat?.update(now.turns);
    const { queued } = now;
    const words =
      (hasMoved && [t("changed"), " ", button(".small", t("reload"), controller.reload)]) ||
      (queued && t("queued", { action: t(queued.action), who: personName(queued.who) })) ||
      (seen.status === "dismissed" && t("is_dismissed"));
    refill(banner, words && h("p.banner.warn", null, words));
    return true;
  }

  const stepper = (sign, name, keys, step) =>
    button(".small", sign, () => controller.step(step), { "aria-label": t(name), title: `${t(name)} (${keys})` });
  const isOtherTask = view.task && view.task.name !== task.name;
  const element = h(
    "article.case",
    { "data-uid": uid },
    h(
      "header",
      null,
      h("a.back", { href: controller.back }, `‹ ${t("back")}`),
      h("div.title", null, h("div", null, heading, order && stageBadge(order.stage)), h("p.muted", null, facts(view))),
      h("div.steps", null, stepper("↑", "previous", "Alt K", -1), stepper("↓", "next", "Alt J", 1)),
    ),
    banner,
    h(
      "div.columns",
      null,
      h(
        "div.story",
        null,
        whyView(view),
        chat?.element ?? (entry && messageCard(view, editor?.focus)),
        questionView(view),
      ),
      h(
        "div.work",
        null,
        editor ? editor.element : sentView(view),
        isOtherTask && h("p.banner", null, t("other_task", { task: view.task.name })),
        historyView(view),
        attemptsView(view),
      ),
    ),
    h("footer", null, refusal, bar),
  );
  hear(view);
  drawBar();

  return {
    element,
    act,
    hear,
    focus() {
      heading.focus({ preventScroll: true });
      chat?.showEnd();
      // On a phone, a keyboard would spring up and hide the message.
      if (editor && matchMedia("(pointer: fine)").matches) editor.focusFault(view.errors);
    },
  };
}

function titleOf({ entry, order, turns, data }) {
  return (
    ((turns || !entry) && (data.name ?? data.phone)) ||
    (entry ? reasonName(entry.reason) : (order.invoice ?? t("order_one")))
  );
}

/** What finds the customer's chat or the parcel: an id or invoice, the time, and the caller's own data. */
function facts({ entry, order, meta }) {
  const own = Object.entries(meta ?? {})
    .filter(([name, value]) => value !== null && name !== "note")
    .slice(0, 8);
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const parts = [
    order?.invoice ?? entry?.id ?? order.id,
    date((order ?? entry).time, DAY_AND_TIME),
    order?.booking?.tracking_code && `${t("tracking")}: ${order.booking.tracking_code}`,
    entry?.replays && t("replays", { count: entry.replays }),
    ...own.map(([name, value]) => `${["shop", "conversation"].includes(name) ? t(name) : name}: ${text(value)}`),
  ];
  return parts.filter(Boolean).map((each) => h("span.fact", null, each.slice(0, 100)));
}
