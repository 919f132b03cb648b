// "Try a message": what the console's own backends make of a text. Nothing is sent on.

import { failureView, post } from "../lib/api.js";
import { button, card, fill, h, table } from "../lib/dom.js";
import { attemptsView, causesView, errorsView, highlighted, originView, questionView } from "../case/record.js";
import { fieldName, part, task, textValues } from "../lib/task.js";
import { percent, reasonName, t } from "../lib/words.js";

const typed = { text: "", shop: "" };

export function tryMessage(signal) {
  const kept = (name) => ({ id: name, oninput: ({ target }) => edit(name, target.value) });
  // A verdict is for the text that was read.
  const edit = (name, value) => ((typed[name] = value), asked++, fill(answer));
  const field = (name, input) => h("div.field", null, h("label", { for: input.id }, t(name)), input);
  const text = h("textarea", { ...kept("text"), rows: 4 }, typed.text);
  const shop = task.many_shops && h("input", { ...kept("shop"), type: "text", value: typed.shop });
  const answer = h("div.answer", { "aria-live": "polite" });
  let asked = 0;

  async function read() {
    const own = ++asked;
    if (!typed.text.trim()) return (fill(answer, h("p.banner", null, t("try_empty"))), text.focus());
    fill(answer, h("p.banner", null, t("try_busy")));
    const view = await post("try", typed).then(answerView, failureView);
    if (own === asked) fill(answer, view);
  }

  addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && read(), {
    signal,
  });
  const box = h(
    "div.card.fields",
    null,
    field("message", text),
    shop && field("shop", shop),
    h("div", null, button(".primary", [t("try_it"), h("kbd", null, "Ctrl Enter")], read)),
  );
  const heading = [h("h2", null, t("try")), h("p.muted", null, t("try_hint"))];
  return { element: h("div.page.narrow", null, h("div", null, heading), box, answer), open: () => text.focus() };
}

function answerView(record) {
  const { errors, confidence } = record;
  const rows = textValues(record.data).map(({ pointer, text }) => [
    fieldName(pointer),
    h("b", null, text),
    originView(part(record.evidence, pointer), pointer),
  ]);
  const sure = confidence === null ? "" : t("confidence", { share: percent(confidence) });
  return [
    errors.length
      ? h("p.banner.warn", null, t("would_fail", { reason: reasonName(errors[0].code) }))
      : h("p.banner.good", null, `${t("would_pass")} ${sure}`),
    card(t("message"), h("p.message", null, highlighted(record.pieces))),
    errors.length > 0 && card(t("why"), errorsView(errors), causesView(errors)),
    rows.length > 0 && card(t("extracted"), h("div.found", null, table([t("field"), t("value"), t("source")], rows))),
    questionView(record),
    attemptsView(record),
  ];
}
