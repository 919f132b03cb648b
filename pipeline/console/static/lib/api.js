// Calls to the console. Each answer also keeps the line that warns of an outage up to date.

import { h, refill } from "./dom.js";
import { t } from "./words.js";

// Not a cookie, which the browser would also send to every other port of this host.
const TOKEN = "fordo.token";
const PATIENCE = 45_000;
const FAILURES = { 404: "gone", 413: "too_much", 422: "too_much", 503: "unavailable", 502: "offline", 504: "offline" };

export const hasToken = () => localStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => localStorage.setItem(TOKEN, token);
export const forgetToken = () => localStorage.removeItem(TOKEN);

export const get = (path, query) => ask(query ? `${path}?${new URLSearchParams(query)}` : path, {});

export const post = (path, body) =>
  ask(path, { "Content-Type": "application/json" }, { method: "POST", body: JSON.stringify(body) });

export const pathOf = (kind, uid) => `${kind}/${encodeURIComponent(uid)}`;

/** A failure's `message` is for the clerk, and its `cause` for whoever runs Fordo. */
async function ask(path, headers, options) {
  if (hasToken()) headers.Authorization = `Bearer ${localStorage.getItem(TOKEN)}`;
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { headers, signal: AbortSignal.timeout?.(PATIENCE), ...options });
    answer = await (response.ok ? response.json() : response.text());
  } catch {
    warn("bad", "offline");
    throw new Error(t("offline"));
  }
  if (response.status === 401) dispatchEvent(new Event("locked"));
  if (FAILURES[response.status] === "offline") warn("bad", "offline");
  if (!response.ok) {
    throw Object.assign(new Error(t(FAILURES[response.status] ?? "failed"), { cause: answer }), {
      status: response.status,
    });
  }
  if (answer.trouble) warn("bad", "trouble", answer.trouble);
  else if (answer.is_worker_away) warn("warn", "worker_away");
  else if ("complete" in answer) warn("", !answer.complete && "still_reading");
  return answer;
}

function warn(kind, key, cause) {
  refill(document.getElementById("health"), key && h(`div.banner.${kind}`, null, t(key), causeView(cause)));
}

export const causeView = (cause) =>
  cause && h("details.cause", null, h("summary", null, t("technical")), h("p", { lang: "en" }, cause));

export const failureView = (error) => h("div.banner.bad", null, error.message, causeView(error.cause));
