// Sending decisions, and telling the clerk what came of them.

import { causeView, get, pathOf, post } from "../lib/api.js";
import { button, h, pause } from "../lib/dom.js";
import { notify } from "../lib/notice.js";
import { recall, remember } from "../lib/session.js";
import { describe } from "../lib/task.js";
import { detail, personName, reasonName, t } from "../lib/words.js";

const DONE = ["result", "dismissed", "reopened"];

const newRequest = () => [...crypto.getRandomValues(new Uint32Array(3))].map((each) => each.toString(36)).join("-");

/** A request that got no answer keeps its name, so that the next try is told what came of it. */
async function named(key, send) {
  const request = recall(`request.${key}`) ?? newRequest();
  remember(`request.${key}`, request);
  const answer = await send(request).catch((failure) => ({ failure }));
  if (!answer.failure || answer.failure.status < 500) remember(`request.${key}`, null);
  return answer;
}

export const decide = (kind, uid, decision) =>
  named(`${uid}.${decision.action}`, (request) => post(pathOf(kind, uid), { ...decision, request }));

/** `deed` is what case.js says of the action. `onChange` is called when something comes of it later. */
export function report(deed, answer, onChange) {
  const { failure, outcome, entry } = answer;
  if (failure) return notify("bad", t("unconfirmed"), [failure.message, causeView(failure.cause)]);
  if (outcome === "pending")
    follow(answer.request).then((later) => later && (report(deed, later, onChange), onChange()));
  deed.onAnswer(deed.action, answer);
  const [kind, words] = verdict(deed, answer);
  const sent = answer.sent?.map((data) => h("p", null, describe(data)));
  const causes = answer.errors?.map((error) => h("p", null, detail(error.message)));
  const about = [
    answer.is_repeat && h("p", null, t("was_repeat")),
    causes ?? (sent?.length ? sent : h("p", null, deed.excerpt)),
  ];
  notify(kind, words, about, outcome === "dismissed" && undoButton([entry], onChange));
}

function verdict({ action, isOfChat }, { outcome, entry, queued, last_deed: last }) {
  // A conversation's order goes out in its own time.
  if (outcome === "result" && action === "correct" && isOfChat) return ["good", t("saved")];
  if (DONE.includes(outcome)) return ["good", t(`${action}_done`)];
  if (outcome === "dead_letter") return ["warn", t(`${action}_failed`, { reason: reasonName(entry.reason) })];
  if (outcome === "pending") return ["warn", t("pending", { action: t(action) })];
  if (outcome === "queued") return ["bad", t("not_queued", { action: t(queued.action), who: personName(queued.who) })];
  if (outcome === "refused") return ["bad", t("not_done")];
  return ["warn", last ? t("stale_by", { who: personName(last.who), action: t(`${last.action}_deed`) }) : t("stale")];
}

async function follow(request) {
  for (;;) {
    await pause(3);
    const answer = await get(`requests/${request}`).catch((failure) => ({ failure }));
    if (answer.failure?.status < 500) return null;
    if (!answer.failure && answer.outcome !== "pending") return answer;
  }
}

/** `targets` pair each uid with what the clerk saw of it. Returns whether an answer came. */
export async function decideMany(kind, action, targets, onChange) {
  notify("warn", t("busy"));
  const { failure, answers } = await named(action, (request) => {
    const decisions = targets.map(([uid, seen]) => [uid, { action, request: `${request}-${uid}`, ...seen }]);
    return post(kind, { decisions: Object.fromEntries(decisions) });
  });
  if (failure) notify("bad", t("unconfirmed"), failure.message);
  else reportMany(action, Object.values(answers), onChange);
  onChange();
  return !failure;
}

function reportMany(action, answers, onChange) {
  const groups = { dead_letter: "still_open", pending: "queued", result: "done", dismissed: "done", reopened: "done" };
  const count = (group) => answers.filter(({ outcome }) => (groups[outcome] ?? "not_done") === group).length;
  const lines = ["done", "still_open", "queued", "not_done"]
    .filter(count)
    .map((group) => t(`many_${group}`, { count: count(group) }));
  const causes = new Set(answers.flatMap(({ errors = [] }) => errors.map((error) => detail(error.message))));
  const dismissed = answers.filter(({ outcome }) => outcome === "dismissed").map(({ entry }) => entry);
  const undo = dismissed.length > 0 && undoButton(dismissed, onChange);
  notify(count("done") === answers.length ? "good" : "warn", t(action), [...lines, ...causes].join(" "), undo);
}

function undoButton(entries, onChange) {
  const targets = entries.map(({ uid, replays }) => [uid, { letter: uid, replays, status: "dismissed" }]);
  return button(".small.undo", t("undo"), () => decideMany("letters", "reopen", targets, onChange));
}
