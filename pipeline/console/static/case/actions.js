// Which actions are offered first, and what each asks before it is sent.

import { post } from "../lib/api.js";
import { button, debounced, fill, h, labelled } from "../lib/dom.js";
import { confirm, dialog } from "../lib/notice.js";
import { describe } from "../lib/task.js";
import { t, taka } from "../lib/words.js";
import { explain } from "./record.js";

// These act on the order as it is stored, so they wait until an edit is saved or dropped.
const OF_STORED = ["release", "paid", "book", "booked"];

/** Those that get a button of their own, and the rest. */
export function splitActions({ actions, seen, errors }, isDirty) {
  const has = (code) => errors.some((error) => error.code === code);
  const allowed = isDirty
    ? [...actions.filter((action) => !OF_STORED.includes(action)), "discard"]
    : actions.filter((action) => action !== "correct" || seen.letter);
  const first =
    (isDirty && ["correct", seen.letter ? "dismiss" : "discard"]) ||
    (seen.status === "dismissed" && ["correct", "reopen"]) ||
    (has("unconfirmed_payment") && ["paid", "correct"]) ||
    (has("booking_unknown") && ["booked", "book"]) ||
    (has("after_release") && ["dismiss", "correct"]) ||
    (seen.letter ? ["correct", "dismiss"] : ["release", "book", "paid", "hold"]);
  const main = [...new Set([...first, ...allowed])].filter((action) => allowed.includes(action));
  return main.length > 3 ? [main.slice(0, 2), main.slice(2)] : [main, []];
}

export function chooseAction(actions) {
  const option = (close) => (action) =>
    button(`.${action}`, [h("b", null, t(action)), h("span.hint", null, t(`${action}_hint`))], () => close(action));
  return dialog(t("more"), (close) => h("div.menu", null, actions.map(option(close))));
}

/** The rest of the decision, or nothing if the clerk has thought better of it. */
export async function askAbout(action, view, editor, path) {
  const { order } = view;
  const about = [h("p", null, t(`${action}_hint`)), order && h("p.banner", null, describe(order.data))];
  const amounts = order && [{ total_taka: order.total, collect_taka: order.collect }];
  if (action === "correct") {
    const decision = editor.decision();
    const warning = editor.warning();
    return (!warning || (await confirm(t("correct"), h("p", null, warning), t("send_anyway")))) && decision;
  }
  if (action === "paid") return askForPayment(editor, path);
  if (action === "booked") {
    const input = h("input", { type: "text", required: true, maxlength: 100, pattern: ".*\\S.*", autofocus: true });
    const isAgreed = await confirm(t(action), [about, labelled(t("tracking"), input)], t(action));
    return isAgreed && { tracking: input.value, amounts };
  }
  if (["release", "book", "cancel"].includes(action))
    return (await confirm(t(action), about, t(action))) && { amounts };
  return {};
}

async function askForPayment(editor, path) {
  const result = h("p.banner", { "aria-live": "polite" }, t("paid_hint"));
  let decision = null;
  const look = debounced(120, async () => {
    const text = input.value;
    const edit = { form: editor.decision().form, bill: { advance: text } };
    const preview = await post(`${path}/preview`, edit).catch((failure) => ({ failure }));
    if (text !== input.value || !text.trim()) return;
    const fault = preview.errors?.find((error) => ["schema", "conflict"].includes(error.code));
    if (preview.failure || fault) return fill(result, preview.failure?.message ?? explain(fault));
    const [{ total, advance, collect }] = preview.bills;
    decision = { ...edit, amounts: preview.amounts };
    return fill(
      result,
      t("paid_leaves", { total: taka(total), advance: taka(advance) }),
      " ",
      h("b", null, `${t("to_collect")} ${taka(collect)}`),
    );
  });
  const oninput = () => ((decision = null), look());
  const input = h("input", {
    type: "text",
    inputmode: "decimal",
    required: true,
    maxlength: 40,
    autofocus: true,
    oninput,
  });
  return (await confirm(t("paid"), [labelled(t("received"), input), result], t("paid"), () => decision)) && decision;
}
