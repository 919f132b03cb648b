// The plots. They are plain elements, so that their text keeps its size on a phone.

import { failureView, get } from "../lib/api.js";
import { button, card, h, poll, refill, table, untilReleased } from "../lib/dom.js";
import { fieldName } from "../lib/task.js";
import { DAY_AND_TIME, date, number, percent, reasonName, t } from "../lib/words.js";

let period = "day";

export function overview(signal) {
  const [periods, state, plots] = [h("div.chips"), h("div"), h("div")];
  let drawn;

  async function refresh() {
    const asked = period;
    const choose = (name) => {
      const attributes = { "aria-pressed": String(name === period), "data-key": name };
      return button(".chip", t(name), () => ((period = name), refresh()), attributes);
    };
    refill(periods, ["hour", "day", "week"].map(choose));
    try {
      const figures = await get("overview", { period });
      await untilReleased();
      if (asked !== period) return 1;
      // Figures that are not all read would pass for a quiet day.
      if (figures.complete || drawn !== asked)
        refill(plots, figures.complete ? draw(figures) : h("p.muted.nothing", null, t("no_figures_yet")));
      drawn = asked;
      refill(state);
      return figures.complete ? 5 : 1;
    } catch (error) {
      refill(state, error.status && failureView(error));
      return 10;
    }
  }

  poll(signal, refresh);
  return { element: h("div.page", null, h("header", null, h("h2", null, t("overview")), periods), state, plots) };
}

function draw(figures) {
  const { result = 0, dead_letter = 0, corrected = 0, replayed = 0 } = Object.fromEntries(figures.outcomes);
  const messages = result + dead_letter;
  const tiles = [
    ["messages", number(messages)],
    ["result", messages ? percent(result / messages) : "—"],
    ["corrected", number(corrected)],
    ["open_now", number(figures.open)],
  ];
  const outcomes = [
    [t("result"), result, "result"],
    ...figures.reasons.map(([code, count]) => [reasonName(code), count, "dead_letter"]),
    [t("corrected"), corrected, "input"],
    [t("passed_later"), replayed, "input"],
  ];
  const fields = figures.fields.map(([pointer, count]) => [fieldName(pointer), count, "dead_letter"]);
  const attempts = figures.attempts
    .toSorted(([one], [other]) => one - other)
    .map(([tries, count]) => [t("tries", { count: Number(tries) }), count, "input"]);
  const plot = (name, view) => card(t(name), h("p.hint", null, t(`${name}_hint`, { each: t(`${period}_bar`) })), view);
  const tile = ([name, value]) => h("div.card", null, h("dt", null, t(name)), h("dd", null, value));
  return [
    h("dl.tiles", null, tiles.map(tile)),
    h(
      "div.plots",
      null,
      plot("throughput", columns(figures, ["result", "dead_letter"])),
      plot("outcomes", bars(outcomes)),
      plot("failures", bars(fields)),
      plot("attempts", bars(attempts)),
      plot("tokens", columns(figures, ["input", "output"])),
    ),
  ];
}

function sized(element, side, share) {
  element.style[side] = `${share * 100}%`;
  return element;
}

const nothing = () => h("p.muted.nothing", null, t("no_figures"));

function bars(rows) {
  const most = Math.max(0, ...rows.map(([, count]) => count));
  const bar = ([name, count, series]) => [
    h("dt", null, name),
    h("dd", null, sized(h(`i.series-${series}`), "width", count / most)),
    h("dd.count", null, number(count)),
  ];
  return most ? h("dl.bars", null, rows.filter(([, count]) => count).map(bar)) : nothing();
}

function columns({ bars: steps }, series) {
  const values = (step) => series.map((name) => step[name] ?? 0);
  const sum = (counts) => counts.reduce((total, count) => total + count, 0);
  const most = Math.max(...steps.map((step) => sum(values(step))));
  if (!most) return nothing();
  // Twice a round number, so that the middle line has one too.
  const size = 10 ** Math.floor(Math.log10(Math.max(1, most / 2)));
  const top = 2 * Math.ceil(most / 2 / size) * size;
  const when = (step) => date(step.time, DAY_AND_TIME);
  const column = (step) => {
    const title = [when(step), ...series.map((name) => `${t(name)}: ${number(step[name] ?? 0)}`)].join("\n");
    const parts = values(step).map(
      (count, at) => count > 0 && sized(h(`i.series-${series[at]}`), "height", count / top),
    );
    return h("div", { title }, parts);
  };
  const format = period === "week" ? { day: "numeric", month: "short" } : { hour: "2-digit", minute: "2-digit" };
  const ticks = [0, 1, 2, 3].map((quarter) => {
    const [from, to] = [quarter, quarter + 1].map((each) => Math.round((each * steps.length) / 4));
    return sized(h("span", null, date(steps[from].time, format)), "width", (to - from) / steps.length);
  });
  const total = (name) => number(sum(steps.map((step) => step[name] ?? 0)));
  const rows = steps
    .filter((step) => sum(values(step)))
    .map((step) => [when(step), ...values(step).map((n) => number(n))]);
  return [
    h(
      "p.legend",
      null,
      series.map((name) => h("span", null, h(`i.series-${name}`), t(name), h("b", null, total(name)))),
    ),
    h(
      "div.chart",
      { "aria-hidden": "true" },
      h(
        "div.scale",
        null,
        [top, top / 2, 0].map((value) => h("span", null, number(value))),
      ),
      h("div.columns-of-time", null, steps.map(column)),
      h("div.ticks", null, ticks),
    ),
    h(
      "details",
      null,
      h("summary", { "data-key": series[0] }, t("as_table")),
      table([t("time"), ...series.map((name) => t(name))], rows),
    ),
  ];
}
