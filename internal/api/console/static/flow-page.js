// The front page: a verdict, the flows, and the queues that are in none.

import { h, patch } from "./dom.js";
import { flowCard, TROUBLES_SHOWN } from "./flow-card.js";
import { arrange, narrow, queueBusy, sinksOf } from "./flows.js";
import { age, bytes, count, number, rate, sentence } from "./format.js";
import { flowLink, queueLink } from "./links.js";
import { troubleView } from "./lost-copies.js";
import { rateOf } from "./rates.js";
import { replicationSection } from "./replication.js";
import { deletedSourceTrouble, queueTrouble, replicationTrouble, tone } from "./trouble.js";
import { emptyNote, figureList, troubleNote } from "./widgets.js";

/** Quiet flows and queues are folded once a list is longer than this, and even busy ones past the second. */
const FLOWS_SHOWN = [3, 12];
const QUEUES_SHOWN = [8, 25];

const isSystem = (q) => q.name.startsWith("SYSTEM.");

/**
 * Cuts a list to its first few, with a button for the rest.
 * @typedef {<T>(key: string, items: T[], keep: number, words: (n: number) => string) => {shown: T[], toggle?: Element}} Fold
 */

/** @type {import("./main.js").Page} */
export function flowPage(query, live) {
  const open = new Set(query.get("show")?.split(","));
  const summary = h("div.heading"), body = h("div.sections");
  const filter = h("input", {
    type: "search", id: "filter", value: query.get("filter"), placeholder: "Filter queues, sinks and channels (press /)",
    "aria-label": "Filter by name", autocomplete: "off", spellcheck: "false", oninput: changed,
  });

  function changed() {
    history.replaceState(null, "", flowLink({ filter: filter.value.trim(), show: [...open].join(",") }));
    update();
  }

  /** @type {Fold} */
  function fold(key, items, keep, words) {
    if (items.length <= keep) return { shown: items };
    const opened = open.has(key);
    const onclick = () => {
      if (!open.delete(key)) open.add(key);
      changed();
    };
    return {
      shown: opened ? items : items.slice(0, keep),
      toggle: h("button.fold", { "data-key": key, "aria-expanded": String(opened), onclick }, `${opened ? "Hide" : "Show"} ${words(items.length - keep)}`),
    };
  }

  function update() {
    const all = arrange(live.status), text = filter.value.trim();
    const { flows, others } = narrow(all, text);
    const { replication } = live.status;
    const troubles = [...replicationTrouble(replication), ...deletedSourceTrouble(live.status), ...others.flatMap(queueTrouble)];
    const { shown: loose, toggle: more } = fold("problems", troubles, TROUBLES_SHOWN, (n) => count(n, "more problem"));
    patch(summary, verdict(live.status, all), totals(live.status));
    patch(body,
      !live.status.ready && troubleNote({ level: "bad", title: "Durable puts would fail", detail: sentence(live.status.problem ?? ""), next: "see the server's log" }),
      loose.length > 0 && h("section", { "data-key": "troubles" }, loose.map(troubleView(live)), more),
      flows.length > 0 && flowSection(flows, live, fold),
      others.length > 0 && queueSection(others, text !== "", fold),
      !flows.length && !others.length && (text
        ? emptyNote(`No name contains “${text}”`, "To find a message by its id, use Search.")
        : emptyNote("There are no queues to show", "Define one with `bridge mqsc`.")),
      replication && replicationSection(replication));
  }

  return { title: "Flow", content: [summary, filter, body], update };
}

function verdict(status, { flows, others }) {
  const troubles = [
    ...replicationTrouble(status.replication), ...deletedSourceTrouble(status), ...flows.flatMap((f) => f.troubles), ...others.flatMap(queueTrouble),
  ];
  const problems = new Set(troubles.map((t) => t.title)).size;
  const words = problems ? `${count(problems, "thing needs", "things need")} attention` : "All is well";
  return h("div", {},
    h("h1.verdict", { class: status.ready ? tone(troubles) : "bad" }, status.ready ? words : "Not taking messages"),
    h("p.muted", {}, [count(status.queues.filter((q) => !isSystem(q)).length, "queue"), count(sinksOf(status).length, "sink"), `${bytes(status.storage.diskBytes)} on disk`].join(" · ")));
}

function totals({ queues, sinks }) {
  const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);
  return figureList([
    ["Queued", number(sum(queues, (q) => q.depth))],
    ["Copied", rate(sum(queues, (q) => rateOf("copies", q.name)))],
    ["Delivered", rate(sum(sinks, (s) => rateOf("sink", s.name)))],
    ["Waiting for sinks", number(sum(sinks, (s) => s.backlog))],
  ]);
}

/** Folds the quiet end of a ranked list. What is in trouble is never folded. */
function foldQuiet(fold, noun, items, [least, most], troubled, busy) {
  const lively = items.filter((item) => troubled(item) || busy(item)).length;
  const keep = Math.max(least, items.filter(troubled).length, Math.min(most, lively));
  return fold(`${noun}s`, items, keep, (n) => count(n, `${lively > keep ? "more" : "quiet"} ${noun}`));
}

function flowSection(flows, live, fold) {
  const { shown, toggle } = foldQuiet(fold, "flow", flows, FLOWS_SHOWN, (f) => f.troubles.length, (f) => f.busy);
  return h("section", { "data-key": "flows" },
    h("div.columns", {}, h("h2", {}, "Source queues"), h("h2", {}, "Stream queues"), h("h2", {}, "Sinks and channels")),
    shown.map((f) => flowCard(f, live, fold)), toggle);
}

function queueSection(queues, filtered, fold) {
  const troubled = (q) => queueTrouble(q).length;
  const { own = [], system = [] } = Object.groupBy(queues, (q) => (isSystem(q) && !filtered && !troubled(q) ? "system" : "own"));
  const folds = [
    foldQuiet(fold, "queue", own, QUEUES_SHOWN, troubled, (q) => queueBusy(q) || q.depth > 0),
    fold("system", system, 0, (n) => count(n, "SYSTEM queue")),
  ];
  const rows = folds.flatMap((f) => f.shown).map(queueRow);
  return h("section", { "data-key": "queues" }, h("h2", {}, "Other queues"),
    rows.length > 0 && h("div.card", {}, h("table.queues", {},
      h("thead", {}, h("tr", {}, ["Queue", "Depth", "In", "Out", "Oldest"].map((name) => h("th", {}, name)))),
      h("tbody", {}, rows))),
    h("div.folds", {}, folds.map((f) => f.toggle)));
}

function queueRow(q) {
  const cell = (value, text) => h("td", { class: !value && "muted" }, value ? text(value) : "–");
  return h("tr", { "data-key": q.name },
    h("td", {}, h("a.name", { href: queueLink(q.name) }, q.name)), h("td", {}, number(q.depth)),
    cell(rateOf("puts", q.name), rate), cell(rateOf("gets", q.name), rate), cell(q.oldestPut, age));
}
