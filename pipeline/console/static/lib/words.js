// All that the page says, from words/en.json or words/bn.json.

const LANGUAGE = "fordo.language";
let words;
let locale;

export async function loadWords(chosen) {
  const wanted = chosen ?? localStorage.getItem(LANGUAGE) ?? navigator.language;
  const language = wanted.startsWith("bn") ? "bn" : "en";
  words = await (await fetch(`words/${language}.json`)).json();
  locale = language === "bn" ? "bn-BD" : "en-GB";
  document.documentElement.lang = language;
  if (chosen) localStorage.setItem(LANGUAGE, chosen);
}

/** The entry of a table such as `codes`, or undefined. Its key may be a user's own. */
export const lookUp = (table, key) => (Object.hasOwn(words[table], key) ? words[table][key] : undefined);

export function t(key, values = {}) {
  const show = (value) => (typeof value === "number" ? number(value) : value);
  return words.page[key].replace(/\{(\w+)\}/g, (_, name) => show(values[name]));
}

export const number = (value, options) => value.toLocaleString(locale, options);
export const percent = (share) => number(share, { style: "percent", maximumFractionDigits: 1 });
export const date = (time, options) => new Date(time).toLocaleString(locale, { hourCycle: "h23", ...options });
export const DAY_AND_TIME = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };

export const taka = (amount) => (amount === null || amount === undefined ? "—" : `৳${number(amount)}`);

/** A day in the browser's zone, as a date input has it. */
export const dayOf = (time) => new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

export function spanOf(day) {
  const start = new Date(`${day}T00:00`);
  const end = new Date(start).setDate(start.getDate() + 1);
  const seconds = (time) => Math.min(Math.max(time / 1000, 1), 1e11) || 1;
  return { since: seconds(start), until: seconds(end) };
}

export const personName = (who) => (who && who !== "console" ? who : t("a_clerk"));

export function age(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return t("just_now");
  const [size, unit] = minutes < 60 ? [1, "minute"] : minutes < 1440 ? [60, "hour"] : [1440, "day"];
  return new Intl.RelativeTimeFormat(locale, { style: "short" }).format(-Math.floor(minutes / size), unit);
}

export const reasonName = (code) => lookUp("codes", code)?.name ?? code;
export const reasonText = (code) => lookUp("codes", code)?.text ?? code;

const matches = (message) =>
  Object.entries(words.details).map(([pattern, template]) => [new RegExp(`^${pattern}$`, "s").exec(message), template]);

export const hasDetail = (message) => matches(message).some(([match]) => match);

/** An error's own message in the clerk's words. It is empty where there are none, or they would add nothing. */
export function detail(message) {
  const [match, template = ""] = matches(message).find(([found]) => found) ?? [];
  return template.replace(/\$(\d)/g, (_, group) => localise(match[group]));
}

function localise(part) {
  const one = (each) => (/^\d+(\.\d+)?$/.test(each) ? number(Number(each)) : each);
  return part
    .split(" or ")
    .map(one)
    .join(` ${t("or")} `);
}
