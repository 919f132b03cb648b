// The form and the bill together. The server works out what they give as the clerk types, and a draft is kept.

import { post } from "../lib/api.js";
import { card, debounced, fill, h } from "../lib/dom.js";
import { recall, remember } from "../lib/session.js";
import { same, task } from "../lib/task.js";
import { t, taka } from "../lib/words.js";
import { BILLED, makeBill } from "./bill.js";
import { makeForm, stepOnEnter } from "./form.js";
import { explain } from "./record.js";

const RETRY = 3000;

/** `onChange` hears of each key, with true, and of each new preview. */
export function makeEditor(path, view, onChange) {
  const key = `draft.${view.target}`;
  const draft = recall(key);
  const hasBill = task.amounts.length > 0;
  const form = makeForm(view, draft?.fields, hasBill ? [...BILLED, ...task.amounts] : []);
  const bill = hasBill && makeBill(path, view, draft?.bill);
  let preview = null;
  let asked = 0;
  let isCurrent = false;
  let isKept = true;

  const isDirty = () => Boolean(form.draft() || (bill && bill.draft()));
  const edit = () => {
    const { goods, ...money } = bill ? bill.read() : {};
    return { form: { ...form.read(), ...goods }, typed: form.typed(), ...money };
  };
  const words = (error) =>
    error.code === "missing_field" && !error.waits && isPlain(error) ? t("fill_in") : explain(error);
  const flag = (isStrict) =>
    [form, bill].forEach((part) => part && preview && part.flag(preview.errors, words, isStrict));

  async function look() {
    const own = ++asked;
    const answer = await post(`${path}/preview`, edit()).catch((failure) => ({ failure }));
    if (own !== asked) return;
    if (answer.failure) return void setTimeout(() => own === asked && element.isConnected && look(), RETRY);
    preview = answer;
    isCurrent = true;
    form.follow(answer);
    if (bill) bill.show(answer);
    element.setAttribute("aria-busy", false);
    flag(false);
    onChange(false);
  }

  const lookSoon = debounced(120, look);
  function oninput() {
    asked++;
    isCurrent = false;
    element.setAttribute("aria-busy", true);
    if (isKept) remember(key, isDirty() && { seen: view.seen, fields: form.draft(), bill: bill && bill.draft() });
    lookSoon();
    onChange(true);
  }

  const focus = (pointer, part) => (bill && bill.focus(pointer, part)) || form.focus(pointer);
  function focusFault(errors) {
    const first = errors.find((error) => error.field && !error.waits);
    // The chat names what was paid, and not what is left.
    if (first) focus(first.code === "unconfirmed_payment" && bill ? "/$bill/advance" : first.field, first.part);
  }

  const isOutdated = draft && !same(draft.seen.revision, view.seen.revision);
  const element = fill(
    h("div.editor", {
      oninput,
      onkeydown: stepOnEnter,
      onfocusout: () => setTimeout(() => isCurrent && flag(false), 200),
    }),
    draft && h(`p.banner.${isOutdated ? "warn" : ""}`, null, t(isOutdated ? "draft_outdated" : "draft_kept")),
    card(
      t(hasBill ? "delivery_details" : "form"),
      form.element,
      view.order?.note && h("p.wish", null, t("wish", view.order)),
    ),
    bill && card(t("bill"), bill.element),
  );
  element.setAttribute("aria-busy", true);
  look();

  return {
    element,
    isDirty,
    focus,
    focusFault,
    explain: words,
    warning: () => bill && bill.warning(),
    /** With the amounts that are on the screen. The server refuses it if the edit gives others. */
    decision: () => ({ ...edit(), amounts: hasBill ? (preview?.amounts ?? []) : null }),

    forget() {
      isKept = false;
      remember(key, null);
    },

    async showFaults() {
      await look();
      flag(true);
      focusFault(preview?.errors ?? []);
    },

    amountsView() {
      if (!hasBill) return null;
      const amounts = preview?.amounts.map((each) => taka(each[task.amounts.at(-1)])).join(" + ") ?? "…";
      const name = h("span", null, t(task.amounts[1] ? "to_collect" : "total"));
      return h(`output.due.${isCurrent ? "" : "outdated"}`, null, name, h("b", null, amounts));
    },
  };
}

const isPlain = ({ message }) => /^(the message does not state it|no turn .*|it follows from .*)$/.test(message);
