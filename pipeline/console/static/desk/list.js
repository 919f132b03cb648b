// The list of letters or of orders, with its search, its filters and its selection.

import { failureView, get } from "../lib/api.js";
import { button, debounced, h, refill, untilReleased } from "../lib/dom.js";
import { task } from "../lib/task.js";
import { number, t } from "../lib/words.js";
import { makeSelection } from "./selection.js";

const PAGE = 50;
const MOST = 1000;

export const linkTo = (kind, uid) => `#/${kind}/${encodeURIComponent(uid)}`;

export function choice(name, options, value, onPick) {
  const option = ([own, text]) => h("option", { value: own, selected: own === value }, text);
  return h("select", { "aria-label": t(name), onchange: ({ target }) => onPick(target.value) }, options.map(option));
}

/** `desk.query` outlives the list, so that a look at another page loses nothing. */
export function makeList(desk, signal, onActed) {
  const { kind, query, facet } = desk;
  let page = null;
  let current = "";
  let asked = 0;
  const [chips, state, rows, more] = [h("div.chips"), h("div"), h("ol.entries"), h("div.more")];
  const selection = makeSelection(
    desk,
    () => page?.entries ?? [],
    draw,
    () => (refresh(), onActed()),
  );

  async function refresh() {
    const own = ++asked;
    try {
      const [answer] = await Promise.all([get(kind, { limit: PAGE, ...query }), desk.refresh?.()]);
      await untilReleased();
      if (own !== asked) return 1;
      const isFirst = !page;
      page = answer;
      draw();
      if (isFirst) element.scrollTop = desk.place.top;
      if (isFirst && current) reveal();
      refill(state);
      return page.complete ? 5 : 1;
    } catch (error) {
      refill(state, error.status && failureView(error));
      return 5;
    }
  }

  function narrow(change) {
    Object.assign(query, { limit: PAGE }, change);
    for (const name of Object.keys(query)) if (query[name] === undefined) delete query[name];
    if (!change.limit) selection.clear();
    return refresh();
  }

  const reveal = () => rows.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  const hasMore = () => page.total > page.entries.length && page.entries.length < MOST;
  const extend = () => narrow({ limit: Math.min(MOST, page.entries.length + PAGE) });
  const counted = (count) => (page.is_capped ? `${number(Math.min(count, MOST))}+` : number(count));

  function draw() {
    if (!page) return;
    const counts = new Map(page[`${facet}s`]);
    const all = [...counts.values()].reduce((sum, count) => sum + count, 0);
    if (query[facet] && !counts.has(query[facet])) counts.set(query[facet], 0);
    refill(
      chips,
      chip("", t("all"), all),
      [...counts].map(([code, count]) => chip(code, desk.facetName(code), count)),
    );
    // The list is one stop for Tab, and the arrow keys move within it.
    const stop = page.entries.find((entry) => entry.uid === current) ?? page.entries[0];
    refill(
      rows,
      page.entries.map((entry) => row(entry, entry === stop)),
    );
    const shown = t("shown", {
      shown: page.entries.length,
      total: page.total > MOST ? counted(page.total) : page.total,
    });
    refill(
      more,
      page.total ? h("p.muted", null, shown) : page.complete && !page.trouble && desk.empty(),
      hasMore() && button(".small", t("show_more"), extend, { "data-key": "more" }),
    );
    selection.draw();
  }

  function chip(code, name, count) {
    const attributes = { "aria-pressed": String((query[facet] ?? "") === code), "data-key": `facet-${code}` };
    return button(".chip", [name, " ", h("b", null, counted(count))], () => narrow({ [facet]: code }), attributes);
  }

  function row(entry, isStop) {
    const { uid, queued } = entry;
    const place = { "data-key": uid, tabindex: isStop ? 0 : -1, "aria-current": uid === current && "true" };
    const mark = queued && h("span.badge.queued", null, t("queued_mark", { action: t(queued.action) }));
    return h(
      "li",
      null,
      selection.checkbox(entry),
      h("a", { href: linkTo(kind, uid), ...place }, desk.row(entry), mark),
    );
  }

  rows.addEventListener("keydown", (event) => {
    const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    const own = event.target.closest("li");
    if (side) own[side]?.querySelector("a").focus();
    else if (event.key === " " && event.target.matches("a")) own.querySelector("input").click();
    else return;
    event.preventDefault();
  });

  const oninput = debounced(250, () => narrow({ search: search.value }));
  const named = { placeholder: t(`${kind}_search`), "aria-label": t(`${kind}_search`) };
  const search = h("input", { type: "search", maxlength: 200, value: query.search, oninput, ...named });
  const shops = [["", t("all_shops")], ...task.shops.map((shop) => [shop, shop])];
  const shop = task.shops.length > 1 && choice("shop", shops, query.shop, (value) => narrow({ shop: value }));
  const filters = h("div.filters", null, search, desk.filters(narrow), shop);
  const element = h(
    "aside.list",
    { "aria-label": t(kind) },
    filters,
    desk.header,
    chips,
    state,
    rows,
    more,
    selection.element,
  );
  const uids = () => page?.entries.map((entry) => entry.uid) ?? [];
  signal.addEventListener("abort", () => (desk.place.top = element.scrollTop));

  return {
    element,
    refresh,
    isShown: () => getComputedStyle(element).visibility === "visible",
    focus: () => (rows.querySelector('[tabindex="0"]') ?? search).focus({ preventScroll: true }),

    select(uid) {
      // On the way back, the row that was left stays marked.
      current = uid || current;
      draw();
      if (uid) reveal();
    },

    /** The entry that is `step` rows from the current one. */
    async beside(step) {
      if (step > 0 && page && uids().at(-1) === current && hasMore()) await extend();
      return uids()[Math.max(uids().indexOf(current) + step, uids().includes(current) ? -1 : 0)];
    },

    /** The entry to open once `uid` is dealt with: the next one that still waits, or else the first. */
    async after(uid) {
      const passed = uids().slice(0, uids().indexOf(uid) + 1);
      await refresh();
      const waiting = (page?.entries ?? []).filter((entry) => entry.uid !== uid && !entry.queued);
      return (waiting.find((entry) => !passed.includes(entry.uid)) ?? waiting[0])?.uid;
    },
  };
}
