// The list of letters, with its filters.

import { get } from "./api.js";
import { button, fill, h, refill } from "./dom.js";
import { fieldName } from "./task.js";
import { age, number, reasonName, t } from "./words.js";

const PAGE = 50;
const MOST = 1000;
// It outlives the list, so that a look at the overview loses nothing.
const query = { status: "open", reason: "", search: "", order: "oldest", limit: PAGE };

/** Why a page may not be up to date, if so. */
export function freshnessView({ complete, trouble }) {
  if (trouble) return h("p.banner.bad", null, t("trouble", { cause: trouble }));
  return !complete && h("p.banner", null, t("still_reading"));
}

export const letterLink = (uid) => `#/letters/${encodeURIComponent(uid)}`;

/** `onWatched` hears how the current letter stands, at each refresh. */
export function makeList(onWatched) {
  let page = null;
  let current = "";
  let asked = 0;
  const [reasons, state, rows, more] = [h("div.reasons"), h("div"), h("ol.letters"), h("div.more")];

  async function refresh() {
    const own = ++asked;
    try {
      const answer = await get("letters", { ...query, watch: current });
      if (own !== asked) return 1;
      const isFirst = !page;
      page = answer;
      draw();
      if (isFirst) reveal();
      fill(state, freshnessView(page));
      if (page.watched?.uid === current) onWatched(page.watched);
      return page.complete ? 5 : 1;
    } catch (error) {
      fill(state, h("p.banner.bad", null, error.message));
      return 5;
    }
  }

  const narrow = (change) => (Object.assign(query, { limit: PAGE }, change), refresh());
  const reveal = () => rows.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  const hasMore = () => page.total > page.entries.length && query.limit < MOST;
  const extend = () => narrow({ limit: query.limit + PAGE });

  function draw() {
    const counts = new Map(page.reasons);
    const all = [...counts.values()].reduce((sum, count) => sum + count, 0);
    if (query.reason && !counts.has(query.reason)) counts.set(query.reason, 0);
    const chips = [...counts].map(([code, count]) => chip(code, reasonName(code), count));
    refill(reasons, chip("", t("all"), all), chips);
    // The list is one stop for Tab, and the arrow keys move within it.
    const stop = page.entries.find((entry) => entry.uid === current) ?? page.entries[0];
    refill(rows, page.entries.map((entry) => row(entry, entry === stop)));
    const isPlain = query.status === "open" && !query.reason && !query.search;
    const empty = page.complete && !page.trouble && t(isPlain ? "all_done" : "nothing_matches");
    refill(
      more,
      h("p.muted", null, page.total ? t("shown", { shown: page.entries.length, total: page.total }) : empty),
      hasMore() && button(".small", t("show_more"), extend, { "data-key": "more" }),
    );
  }

  function chip(code, name, count) {
    const attributes = { "aria-pressed": String(query.reason === code), "data-key": `reason-${code}` };
    return button(".chip", [name, " ", h("b", null, number(count))], () => narrow({ reason: code }), attributes);
  }

  function row(entry, isStop) {
    const { uid, reason, fields, time, excerpt, queued } = entry;
    const place = { "data-key": uid, tabindex: isStop ? 0 : -1, "aria-current": uid === current && "true" };
    const link = h(
      "a",
      { href: letterLink(uid), ...place },
      h("span.about", null, h("b", null, reasonName(reason)), h("span", null, fields.map(fieldName).join(", "))),
      h("time", { datetime: time }, queued ? t("queued_short") : age(time)),
      h("span.excerpt", { dir: "auto" }, excerpt || t("no_text")),
    );
    return h("li", null, link);
  }

  rows.addEventListener("keydown", (event) => {
    const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    if (!side) return;
    event.preventDefault();
    event.target.closest("li")[side]?.firstChild.focus();
  });

  function choice(name, values) {
    const options = values.map((value) => h("option", { value, selected: query[name] === value }, t(value)));
    return h("select", { "aria-label": t(name), onchange: ({ target }) => narrow({ [name]: target.value }) }, options);
  }

  let typing;
  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => narrow({ search: target.value }), 250);
  };
  const named = { placeholder: t("search"), "aria-label": t("search") };
  const search = h("input", { type: "search", maxlength: 200, value: query.search, oninput, ...named });
  const filters = [search, choice("status", ["open", "dismissed", "replayed"]), choice("order", ["oldest", "newest"])];
  const uids = () => page?.entries.map((entry) => entry.uid) ?? [];

  return {
    element: h("aside.list", { "aria-label": t("letters") }, h("div.filters", null, filters), reasons, state, rows, more),
    refresh,
    focus: () => (rows.querySelector('[tabindex="0"]') ?? search).focus(),

    select(uid) {
      current = uid;
      if (page) draw();
      reveal();
    },

    /** The letter that is `step` rows from the current one. */
    async beside(step) {
      if (step > 0 && page && uids().at(-1) === current && hasMore()) await extend();
      return uids()[Math.max(uids().indexOf(current) + step, uids().includes(current) ? -1 : 0)];
    },

    /** The letter to open once `uid` is dealt with: the next one that still waits, or else the first. */
    async after(uid) {
      const passed = uids().slice(0, uids().indexOf(uid) + 1);
      await refresh();
      const waiting = (page?.entries ?? []).filter((entry) => entry.uid !== uid && !entry.queued);
      return (waiting.find((entry) => !passed.includes(entry.uid)) ?? waiting[0])?.uid;
    },
  };
}
