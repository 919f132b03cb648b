// The parts of a result or a dead letter, for a case and for "Try a message".

import { causeView } from "../lib/api.js";
import { button, card, h, table } from "../lib/dom.js";
import { colour, fieldName } from "../lib/task.js";
import { detail, hasDetail, lookUp, number, reasonName, reasonText, t } from "../lib/words.js";

export function highlighted(pieces, onPick) {
  const view = ({ text, fields }) => {
    if (!fields.length) return text;
    const title = [...new Set(fields.map(fieldName))].join(", ");
    return h(`mark.${colour(fields[0])}`, { title, onclick: () => onPick && onPick(fields[0]) }, text);
  };
  return pieces.length ? pieces.map(view) : h("i.muted", null, t("no_text"));
}

/** Where a value came from, in its field's colour where that is a piece of the message. */
export function originView(evidence, pointer) {
  if (!evidence) return null;
  const quotes = evidence.spans.map((span) => h(`mark.${colour(pointer)}`, null, span.text));
  return h("span.origin", null, h("span", null, lookUp("origins", evidence.origin) ?? evidence.origin), quotes);
}

/** A shop's own rule speaks in the shop's words. All else is in the page's. */
export function explain({ code, message, waits }) {
  if (waits) return t("waits");
  return code === "rule" ? `${reasonText(code)} ${message}` : detail(message) || reasonText(code);
}

/** Fields with the same fault share a line. */
export function errorsView(errors, words = explain) {
  const faults = [...new Set(errors.map((error) => words(error)))];
  const line = (fault) => {
    const fields = errors
      .filter((error) => error.field && words(error) === fault)
      .map((error) => fieldName(error.field));
    return h("li", null, fields.length > 0 && [h("b", null, [...new Set(fields)].join(", ")), ": "], fault);
  };
  return h("ul.errors", null, faults.map(line));
}

/** The messages for which the page has no words, such as a courier's. */
export function causesView(errors) {
  const unknown = errors.filter(({ code, message }) => code !== "rule" && !hasDetail(message));
  return causeView([...new Set(unknown.map(({ message }) => message))].join("; ") || null);
}

export function questionView({ question, seen }) {
  if (!question || seen?.status === "replayed") return null;
  const copy = ({ currentTarget }) => {
    // `navigator.clipboard` does not exist on a page without TLS. Nothing is selected, so the caret stays where it is.
    const oncopy = (event) => (event.clipboardData.setData("text/plain", question), event.preventDefault());
    document.addEventListener("copy", oncopy);
    if (document.execCommand("copy")) currentTarget.textContent = t("copied");
    document.removeEventListener("copy", oncopy);
  };
  const copier = button(".small.copy", t("copy"), copy, { title: "Alt C" });
  return card(t("ask_customer"), h("div.beside", null, h("p.question", null, question), copier));
}

export function attemptsView({ attempts }) {
  if (!attempts.length) return null;
  const verdict = ({ errors }) => [...new Set(errors.map(({ code }) => reasonName(code)))].join(", ") || t("passed");
  const rows = attempts.map((attempt, index) => [
    `${number(index + 1)}. ${lookUp("backends", attempt.backend) ?? attempt.backend}`,
    verdict(attempt),
    number(attempt.input_tokens + attempt.output_tokens),
    number(attempt.seconds, { maximumFractionDigits: 3 }),
  ]);
  const answers = attempts.map(
    ({ answer, model }, index) => answer && h("pre", null, `${number(index + 1)}. ${model}\n${answer}`),
  );
  return h(
    "details.card",
    null,
    h("summary", null, t("attempts")),
    table([t("read_by"), t("outcome"), t("tokens"), t("seconds")], rows),
    answers.some(Boolean) && h("details", null, h("summary", null, t("raw_answers")), answers),
  );
}
