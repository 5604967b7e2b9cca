// The leader's list of instances, and the page that a standby shows in place of all others.

import { h, patch } from "./dom.js";
import { bytes, count, number } from "./format.js";
import { replicationTrouble, tone } from "./trouble.js";
import { emptyNote, figureList, troubleNote } from "./widgets.js";

/**
 * A new leader answers as a standby does until it has recovered the journal.
 * @param {import("./api.js").Status} status
 */
export const isStandby = ({ replication, ready, storage }) =>
  Boolean(replication) && (replication.role === "standby" || (!ready && !storage.diskBytes));

/** @param {{lagRecords: number, lagBytes: number}} member */
const lag = ({ lagRecords, lagBytes }) => (lagRecords ? `${count(lagRecords, "record")}, ${bytes(lagBytes)}` : "none");

/** @param {import("./api.js").Replication} r */
const streamLine = (r) => `stream ${r.stream} · ${bytes(r.streamBytes)} · epoch ${number(r.epoch)}`;

/** @param {import("./api.js").Replication} r */
export function replicationSection(r) {
  const row = (name, role, behind) => h("tr", {}, h("td.name", {}, name), h("td", {}, role), h("td", {}, behind));
  return h("section", { "data-key": "replication" },
    h("div.line", {}, h("h2", {}, "Replication"), h("small", {}, streamLine(r))),
    h("div.card", {}, h("table.queues.instances", {},
      h("thead", {}, h("tr", {}, ["Instance", "Role", "Lag"].map((name) => h("th", {}, name)))),
      h("tbody", {}, row(r.instance, "leader", "–"), r.standbys?.map((s) => row(s.instance, "standby", lag(s)))))));
}

/** @type {import("./main.js").Page} */
export function standbyPage(_query, live) {
  const summary = h("div.heading"), body = h("section");

  function update() {
    const { qmgr, replication: r } = live.status, troubles = replicationTrouble(r);
    const leads = r.role === "leader", elsewhere = !leads && r.leader;
    patch(summary,
      h("div", {}, h("h1.verdict", { class: tone(troubles) }, `${r.instance} is ${leads ? "taking over, or handing over" : "standing by"}`), h("p.muted", {}, streamLine(r))),
      figureList([["Leader", r.leader ?? "none heard"], ["Lag", r.connected ? lag(r) : "unknown"], ["NATS", r.connected ? "connected" : "cut off"]]));
    patch(body, troubles.map(troubleNote),
      emptyNote(elsewhere ? `The queues of ${qmgr} are on ${r.leader}` : "There are no queues to show yet",
        `${elsewhere ? "Open its console to see them. " : ""}They appear here once ${r.instance} has taken over.`));
  }

  return { title: "Standby", content: [summary, body], update };
}
