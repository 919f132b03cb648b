// What there is to read of a case: why it needs a person, the chat, what was sent, and its history.

import { card, h, refill, table } from "../lib/dom.js";
import { fieldName, textValues } from "../lib/task.js";
import { DAY_AND_TIME, date, lookUp, personName, t, taka } from "../lib/words.js";
import { causesView, errorsView, highlighted } from "./record.js";

// These leave the order at the revision that it had.
const ASIDE = ["dismiss", "reopen"];

export const stageBadge = (stage) => h(`span.badge.stage-${stage}`, null, t(`stage_${stage}`));

export function whyView({ errors, seen }) {
  const faults = errors.filter((error) => !error.waits);
  if (!faults.length) return null;
  const isOver = seen.status === "replayed" || !seen.status;
  const title = h("h3", null, t(isOver ? "why_was" : "why"));
  return h(`section.card.${isOver ? "" : "why"}`, null, title, errorsView(faults), causesView(faults));
}

export const messageCard = (view, onPick) => card(t("message"), h("p.message", null, highlighted(view.pieces, onPick)));

export function chatView(turns, onPick) {
  const list = h("ol.chat", { tabindex: 0, "aria-label": t("chat") });
  const showEnd = () => (list.scrollTop = list.scrollHeight);
  const bubble = (turn) =>
    h(
      `li.${turn.author}`,
      null,
      turn.attachment && h("span.attachment", null, lookUp("attachments", turn.attachment) ?? t("attachment")),
      turn.pieces.length > 0 && h("p", null, highlighted(turn.pieces, onPick)),
      h(
        "time",
        null,
        `${t(turn.author)} · ${date(turn.at * 1000, DAY_AND_TIME)}`,
        turn.is_edited && ` · ${t("edited")}`,
      ),
    );
  const update = (now) => {
    const isLonger = now.length > list.children.length;
    refill(list, now.map(bubble));
    if (isLonger) showEnd();
  };
  update(turns);
  return { element: card(t("chat"), list), update, showEnd };
}

export function sentView({ sent, order }) {
  const rows = (data) => textValues(data).map(({ pointer, text }) => [fieldName(pointer), h("b", null, text)]);
  const title = t(order?.is_of_conversation ? "order_one" : "what_was_sent");
  return sent.map((data) => card(title, h("div.found", null, table([t("field"), t("value")], rows(data)))));
}

/** The order's revisions, each named for the deed that gave it, and the deeds that gave none. */
export function historyView({ revisions, deeds }) {
  const deedOf = ({ revision, by }) =>
    deeds.find((deed) => deed.revision === revision && deed.who === by && !ASIDE.includes(deed.action));
  const told = revisions.map((each) => {
    const deed = deedOf(each);
    const amounts =
      each.total !== null && `${t("total")} ${taka(each.total)} · ${t("to_collect")} ${taka(each.collect)}`;
    const what = deed ? t(`${deed.action}_deed`) : (lookUp("events", each.event) ?? each.event);
    return { at: each.at, who: each.by, what, amounts };
  });
  const others = deeds.filter((deed) => !revisions.map(deedOf).includes(deed));
  const all = [...told, ...others.map(({ at, who, action }) => ({ at, who, what: t(`${action}_deed`) }))];
  const line = ({ at, who, what, amounts }) =>
    h(
      "li",
      null,
      h("span", null, h("b", null, what), " · ", who === null ? t("fordo") : personName(who)),
      h("time", null, date(at * 1000, DAY_AND_TIME)),
      amounts && h("span.muted", null, amounts),
    );
  return all.length > 0 && card(t("history"), h("ol.history", null, all.sort((a, b) => a.at - b.at).map(line)));
}
