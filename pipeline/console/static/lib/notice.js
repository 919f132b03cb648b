// What speaks up over the page: a line of feedback, and a question.

import { button, fill, h } from "./dom.js";
import { t } from "./words.js";

let fading;

/** Good news fades; anything else stays until the clerk closes it or acts again. */
export function notify(kind, title, about, ...buttons) {
  const close = () => button(".small.quiet", "×", () => notify(null), { "aria-label": t("close") });
  const text = h("div", null, h("b", null, title), about && h("div.about", null, about));
  clearTimeout(fading);
  fill(document.getElementById("notice"), kind && h(`div.notice.${kind}`, null, text, buttons, close()));
  if (kind === "good") fading = setTimeout(() => notify(null), 12_000);
}

/** A modal dialog. `build` gets the function that closes it with a value; any other closing gives undefined. */
export function dialog(title, build) {
  return new Promise((resolve) => {
    const element = h("dialog", { "aria-label": title, onclose: () => (element.remove(), resolve()) });
    const close = (value) => (resolve(value), element.close());
    const closer = button(".small.quiet", "×", () => close(), { "aria-label": t("close") });
    document.body.append(fill(element, h("header", null, h("h2", null, title), closer), build(close)));
    element.showModal();
  });
}

/** Whether the clerk agrees. `isReady` may hold the answer back. */
export function confirm(title, body, yes, isReady = () => true) {
  return dialog(title, (close) => {
    const onsubmit = (event) => (event.preventDefault(), isReady() && close(true));
    const buttons = [h("button.primary", null, yes), button("", t("go_back"), () => close(false))];
    return h("form.fields", { onsubmit }, body, h("div.buttons", null, buttons));
  });
}
