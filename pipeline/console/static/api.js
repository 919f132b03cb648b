import { t } from "./words.js";

// Not a cookie, which the browser would also send to every other port of this host.
const TOKEN = "fordo.token";

export const hasToken = () => localStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => localStorage.setItem(TOKEN, token);
export const forgetToken = () => localStorage.removeItem(TOKEN);

export const get = (path, query) => ask(query ? `${path}?${new URLSearchParams(query)}` : path, {});

export const post = (path, body) =>
  ask(path, { "Content-Type": "application/json" }, { method: "POST", body: JSON.stringify(body) });

/** A failure's `message` is for the clerk. */
async function ask(path, headers, options) {
  if (hasToken()) headers.Authorization = `Bearer ${localStorage.getItem(TOKEN)}`;
  const response = await fetch(`api/${path}`, { headers, ...options }).catch(() => {
    throw new Error(t("offline"));
  });
  if (response.ok) return response.json();
  if (response.status === 401) dispatchEvent(new Event("locked"));
  const message = response.status === 404 ? t("gone") : t("failed", { cause: await response.text() });
  throw Object.assign(new Error(message), { status: response.status });
}
