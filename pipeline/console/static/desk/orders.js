// The desk of all orders, with a day's sums.

import { stageBadge } from "../case/story.js";
import { get } from "../lib/api.js";
import { button, h, refill } from "../lib/dom.js";
import { goodsOf, task } from "../lib/task.js";
import { DAY_AND_TIME, date, dayOf, number, percent, spanOf, t, taka } from "../lib/words.js";
import { sheetDialog } from "./sheet.js";

const query = {};
const place = { top: 0 };

export function orders() {
  const sums = h("div");
  const hasMoney = task.amounts.length > 0;
  const day = () => dayOf(query.since ? query.since * 1000 : Date.now());
  const sheet = (entries) => sheetDialog(entries, query.shop, day());

  return {
    kind: "orders",
    query,
    place,
    facet: "stage",
    facetName: (stage) => t(`stage_${stage}`),
    header: h("section.sums", null, sums, task.has_sheet && button(".small", t("sheet"), () => sheet([]))),
    asksFirst: true,
    sheet,

    async refresh() {
      const wanted = { ...spanOf(day()), shop: query.shop ?? "" };
      const answer = await get("sums", wanted);
      if (wanted.since === spanOf(day()).since) refill(sums, sumsView(answer, query.since, hasMoney));
    },

    filters(narrow) {
      const onchange = () => narrow(input.value ? spanOf(input.value) : { since: undefined, until: undefined });
      const input = h("input", { type: "date", "aria-label": t("placed_on"), value: query.since && day(), onchange });
      const toggle = () => (
        (input.value = input.value ? "" : dayOf(Date.now())),
        input.dispatchEvent(new Event("change"))
      );
      const toggler = button("", t(input.value ? "all_days" : "only_today"), toggle);
      input.addEventListener("change", () => (toggler.textContent = t(input.value ? "all_days" : "only_today")));
      return [input, toggler];
    },

    row({ data, stage, total, collect, time, is_on_sheet: isOnSheet }) {
      const who = [data.name, data.phone].filter(Boolean).join(" · ") || data.district;
      return [
        h("span.who", null, hasMoney ? who : date(time, DAY_AND_TIME)),
        h("b.amount", null, hasMoney && taka(task.amounts[1] ? collect : total)),
        h("span.excerpt", null, goodsOf(data)),
        h("span.marks", null, stageBadge(stage), isOnSheet && h("span.badge", null, t("on_sheet"))),
        hasMoney && h("time", { datetime: time }, date(time, DAY_AND_TIME)),
      ];
    },

    empty: () => h("p.muted", null, t("no_orders")),

    seen: ({ revision, total, collect }) => ({ revision, amounts: [{ total_taka: total, collect_taka: collect }] }),

    bulkActions: (entries) => [
      ...(entries.every((entry) => entry.is_of_conversation) ? ["release", "hold", "book", "cancel"] : []),
      ...(task.has_sheet ? ["sheet"] : []),
    ],

    sumUp: (entries) =>
      h("p", null, h("b", null, t("to_collect"), " ", taka(entries.reduce((sum, { collect }) => sum + collect, 0)))),

    welcome: (start) => [
      h("h2", null, t("orders")),
      h("p", null, t("orders_welcome")),
      button(".primary", t("start"), start),
    ],
  };
}

function sumsView({ orders: count, held, total, collect, unaided, no_amount: unpriced }, since, hasMoney) {
  const tiles = [
    [t("orders_tab"), number(count)],
    ...(hasMoney
      ? [
          [t("day_total"), taka(total)],
          [t("to_collect"), taka(collect)],
        ]
      : []),
    [t("unaided"), count ? percent(unaided / count) : "—"],
  ];
  const notes = [
    held > 0 && t("sums_held", { count: held }),
    hasMoney && unpriced > 0 && t("sums_unpriced", { count: unpriced }),
  ];
  return [
    h("h3", null, since ? date(since * 1000, { weekday: "long", day: "numeric", month: "long" }) : t("today")),
    h(
      "dl",
      null,
      tiles.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))),
    ),
    notes.some(Boolean) && h("p.hint", null, notes.filter(Boolean).join(" ")),
  ];
}
