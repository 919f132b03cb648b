// The frame: the language, the token, and which view the address names.

import { letters } from "./desk/letters.js";
import { orders } from "./desk/orders.js";
import { workspace } from "./desk/workspace.js";
import { failureView, forgetToken, hasToken, keepToken } from "./lib/api.js";
import { button, fill, h, refill } from "./lib/dom.js";
import { notify } from "./lib/notice.js";
import { forgetAll } from "./lib/session.js";
import { loadTask, task } from "./lib/task.js";
import { loadWords, personName, t } from "./lib/words.js";
import { overview } from "./pages/overview.js";
import { tryMessage } from "./pages/try_message.js";

const VIEWS = {
  letters: (signal) => workspace(letters(), signal),
  orders: (signal) => workspace(orders(), signal),
  overview,
  try: tryMessage,
};
const main = document.getElementById("view");
let shown = null;
let isReady = false;
let isLocked = false;

function leave() {
  shown?.stop.abort();
  shown = null;
  isReady = false;
}

function route() {
  if (!isReady) return;
  const [, wanted, uid = ""] = location.hash.split("/");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "letters";
  if (shown?.name !== name) {
    shown?.stop.abort();
    const stop = new AbortController();
    shown = { name, stop, view: VIEWS[name](stop.signal) };
    fill(main, shown.view.element);
    drawTop();
  }
  shown.view.open?.(decoded(uid));
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function drawTop() {
  const link = (name) =>
    h("a", { href: `#/${name}`, "data-key": name, "aria-current": name === shown.name && "page" }, t(`${name}_tab`));
  const other = document.documentElement.lang === "bn" ? "en" : "bn";
  const translate = () => loadWords(other).then(start);
  const signOut = () => (forgetToken(), forgetAll(), location.reload());
  document.title = shown ? `${t(shown.name)} · ${t("fordo")}` : t("fordo");
  refill(
    document.getElementById("top"),
    h("h1", null, h("img", { src: "icon.svg", alt: "" }), h("span", null, t("fordo"))),
    h("nav", null, shown && Object.keys(VIEWS).map(link)),
    shown && hasToken() && h("span.clerk", null, personName(task.clerk)),
    button(".small", t("other_language"), translate, { lang: other, "data-key": "language" }),
    shown && hasToken() && button(".small.quiet", t("sign_out"), signOut),
  );
}

function askForToken() {
  if (isLocked) return;
  isLocked = true;
  const wasWrong = hasToken();
  forgetToken();
  leave();
  drawTop();
  const input = h("input", { id: "token", type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    // Escaped only so that any text can travel in a header; a real token has nothing to escape.
    keepToken(input.value.trim().replace(/[^!-~]/g, "?"));
    start();
  };
  const form = h(
    "form.card.fields",
    { onsubmit },
    wasWrong && h("p.banner.bad", { role: "alert" }, t("wrong_token")),
    h("div.field", null, h("label", { for: "token" }, t("token")), input, h("p.hint", null, t("token_hint"))),
    h("button.primary", null, t("sign_in")),
  );
  fill(main, h("div.page.gate", null, form));
  input.focus();
}

async function start() {
  leave();
  notify(null);
  isLocked = false;
  try {
    await loadTask();
  } catch (error) {
    if (!isLocked) fill(main, h("div.page", null, failureView(error), h("p", null, button("", t("retry"), start))));
    return;
  }
  isReady = true;
  route();
}

addEventListener("locked", askForToken);
addEventListener("hashchange", route);
await loadWords();
await start();
