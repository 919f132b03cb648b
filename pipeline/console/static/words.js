// All that the page says, from en.json or bn.json.

const LANGUAGE = "fordo.language";
let words;
let locale;

export async function loadWords(chosen) {
  const wanted = chosen ?? localStorage.getItem(LANGUAGE) ?? navigator.language;
  const language = wanted.startsWith("bn") ? "bn" : "en";
  words = await (await fetch(`${language}.json`)).json();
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

export function age(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return t("just_now");
  const [size, unit] = minutes < 60 ? [1, "minute"] : minutes < 1440 ? [60, "hour"] : [1440, "day"];
  return new Intl.RelativeTimeFormat(locale, { style: "short" }).format(-Math.floor(minutes / size), unit);
}

export const reasonName = (code) => lookUp("codes", code)?.name ?? code;
export const reasonText = (code) => lookUp("codes", code)?.text ?? code;

/** An error's own message in the clerk's words; as it is where there are none, and empty where it adds nothing. */
export function detail(message) {
  for (const [pattern, template] of Object.entries(words.details)) {
    const match = new RegExp(`^${pattern}$`).exec(message);
    if (match) return template.replace(/\$(\d)/g, (_, group) => localise(match[group]));
  }
  return message;
}

function localise(part) {
  const one = (each) => (/^\d+(\.\d+)?$/.test(each) ? number(Number(each)) : each);
  return part.split(" or ").map(one).join(` ${t("or")} `);
}
