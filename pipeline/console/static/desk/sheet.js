// The courier's sheet: what would be on it, what is left out and why, and its download.

import { failureView, post } from "../lib/api.js";
import { button, fill, h, labelled } from "../lib/dom.js";
import { dialog, notify } from "../lib/notice.js";
import { dayOf, detail, spanOf, t, taka } from "../lib/words.js";
import { choice } from "./list.js";

const LAYOUT = "fordo.sheet";

/** Of these entries, or else of the shop's orders from a day on. */
export function sheetDialog(entries, shop = "", day) {
  const layout = { courier: "", store: "", suffix: "xlsx", ...JSON.parse(localStorage.getItem(LAYOUT)) };
  const allowed = new Set();
  const report = h("div.fields", { "aria-live": "polite" });
  const since = h("input", { type: "date", value: day, required: true, onchange: () => look() });
  const again = h("input", { type: "checkbox", onchange: () => look() });
  const store = h("input", { type: "text", maxlength: 200, value: layout.store });
  const storeField = labelled(t("store"), store);
  let asked = 0;

  const order = (isDry) =>
    post("sheet", {
      ...layout,
      courier: layout.courier || null,
      store: layout.courier === "pathao" ? store.value : "",
      orders: entries.map((entry) => entry.uid),
      query: { shop, since: spanOf(since.value || day).since },
      again: again.checked,
      allowed: [...allowed],
      is_dry: isDry,
    });

  async function look(change) {
    const own = ++asked;
    Object.assign(layout, change);
    storeField.hidden = layout.courier !== "pathao";
    taker.disabled = true;
    const answer = await order(true).catch((failure) => ({ failure }));
    if (own !== asked) return;
    fill(
      report,
      answer.failure ? failureView(answer.failure) : reportView(answer, (invoice) => (allowed.add(invoice), look())),
    );
    taker.disabled = !answer.count;
  }

  async function take() {
    taker.disabled = true;
    localStorage.setItem(LAYOUT, JSON.stringify({ ...layout, store: store.value }));
    const answer = await order(false).catch((failure) => ({ failure }));
    if (answer.failure) return fill(report, failureView(answer.failure));
    if (!answer.file) return look();
    save(answer.file, `${layout.courier || "parcels"}-${dayOf(Date.now())}.${layout.suffix}`);
    notify("good", t("sheet_done"), t("sheet_holds", { count: answer.count, collect: taka(answer.collect) }));
    return taker.closest("dialog")?.close();
  }

  const taker = button(".primary", t("download"), take);
  const couriers = [
    ["", t("any_courier")],
    ["steadfast", "Steadfast"],
    ["pathao", "Pathao"],
  ];
  look();
  return dialog(t("sheet"), () =>
    h(
      "div.fields",
      null,
      entries.length ? h("p", null, t("selected", { count: entries.length })) : labelled(t("placed_since"), since),
      h(
        "div.pair",
        null,
        labelled(
          t("courier"),
          choice("courier", couriers, layout.courier, (courier) => look({ courier })),
        ),
        labelled(
          t("file"),
          choice(
            "file",
            [
              ["xlsx", "Excel"],
              ["csv", "CSV"],
            ],
            layout.suffix,
            (suffix) => (layout.suffix = suffix),
          ),
        ),
      ),
      storeField,
      h("label.waiver", null, again, t("sheet_again")),
      report,
      h("div.buttons", null, taker),
    ),
  );
}

function reportView({ count, collect, left_out: leftOut, is_recorded: isRecorded }, allow) {
  const having = (cause) => leftOut.filter((each) => each.cause === cause);
  const causes = [...new Set(leftOut.map((each) => each.cause))].filter((cause) => cause !== "check");
  const doubt = ({ name, invoice, reasons }) => [
    h("span", null, h("b", null, name ?? invoice), ": ", reasons.split("; ").map(detail).join(" ")),
    button(".small", t("take_anyway"), () => allow(invoice)),
  ];
  return [
    h(`p.banner.${count ? "good" : "warn"}`, null, t("sheet_holds", { count, collect: taka(collect) })),
    count > 0 && (isRecorded ? h("p.hint", null, t("sheet_books")) : h("p.banner.warn", null, t("sheet_unrecorded"))),
    leftOut.length > 0 && h("h3", null, t("left_out")),
    causes.map((cause) => h("p", null, t(`left_${cause}`, { count: having(cause).length }))),
    having("check").map((each) => h("div.beside", null, doubt(each))),
  ];
}

function save(base64, name) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
