// The desk of the messages that need a person.

import { button, h } from "../lib/dom.js";
import { fieldName } from "../lib/task.js";
import { age, reasonName, t } from "../lib/words.js";
import { choice } from "./list.js";

const KEYS = {
  "Alt J": "next",
  "Alt K": "previous",
  "Ctrl Enter": "correct",
  "Alt R": "replay",
  "Alt X": "dismiss",
  "Alt Z": "undo",
  "Alt C": "copy_question",
  Esc: "to_list",
};
const BULK_ACTIONS = { open: ["dismiss", "replay"], dismissed: ["reopen", "replay"] };
const query = { status: "open", order: "oldest" };
const place = { top: 0 };

export const letters = () => ({
  kind: "letters",
  query,
  place,
  facet: "reason",
  facetName: reasonName,
  movesOn: true,

  filters(narrow) {
    const own = (name, values) =>
      choice(
        name,
        values.map((value) => [value, t(value)]),
        query[name],
        (value) => narrow({ [name]: value }),
      );
    return [own("status", ["open", "dismissed", "replayed", "all"]), own("order", ["oldest", "newest"])];
  },

  row: ({ reason, fields, time, excerpt, name, status }) => [
    h("span.about", null, h("b", null, reasonName(reason)), h("span", null, fields.map(fieldName).join(", "))),
    h("time", { datetime: time }, age(time)),
    h("span.excerpt", null, name && h("b", null, `${name}: `), excerpt || h("i.muted", null, t("no_text"))),
    query.status === "all" && status !== "open" && h("span.badge", null, t(status)),
  ],

  empty() {
    const isPlain = query.status === "open" && !query.reason && !query.search && !query.shop;
    return h("p.muted", null, t(isPlain ? "all_done" : query.status === "all" ? "nothing_matches" : "none_in_status"));
  },

  seen: ({ uid, replays, status }) => ({ letter: uid, replays, status }),

  bulkActions: (entries) =>
    (BULK_ACTIONS[entries[0].status] ?? []).filter((action) =>
      entries.every(({ status }) => BULK_ACTIONS[status]?.includes(action)),
    ),

  welcome(start) {
    const keys = Object.entries(KEYS).map(([key, name]) => [
      h("dt", null, h("kbd", null, key)),
      h("dd", null, t(name)),
    ]);
    return [
      h("h2", null, t("letters")),
      h("p", null, t("welcome")),
      button(".primary", t("start"), start),
      h("dl", null, keys),
    ];
  },
});
