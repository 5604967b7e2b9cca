// Groups a status into flows: a hub queue, the queues that stream to it, and what drains it.

import { moved } from "./rates.js";
import { channelTrouble, queueTrouble, severity, sinkTrouble } from "./trouble.js";

/**
 * @typedef {import("./api.js").Queue} Queue
 * @typedef {object} Flow
 * @property {string} key
 * @property {string} name The hub's name.
 * @property {Queue} [hub] Missing if the hub is no local queue that the user may display.
 * @property {string} [from] The other queue manager that the hub is on.
 * @property {Queue[]} sources
 * @property {import("./api.js").Sink[]} sinks
 * @property {import("./api.js").Channel[]} channels
 * @property {import("./trouble.js").Trouble[]} troubles
 * @property {boolean} busy Messages have moved lately.
 */

/** @param {Queue} q */
export const queueBusy = (q) => moved("puts", q.name) || moved("gets", q.name);

/**
 * A sender channel runs as a sink, and the status lists it as both. This leaves those sinks out.
 * @param {import("./api.js").Status} status
 */
export const sinksOf = (status) => status.sinks.filter((s) => s.kind !== "channel" || !status.channels?.some((c) => s.name === `channel.${c.name}`));

/** Where a queue's copies land: behind any alias, topic or remote queue, or failing that at the STREAMQ's own name. */
const hubsOf = (q) => (q.streamRoute?.queues?.length ? q.streamRoute.queues : [q.streamQueue].filter(Boolean));

/** Troubled first, then busy, then holding messages. Figures are left out, so that rows keep still. */
const queueRank = (q) => 4 * severity(queueTrouble(q)) + 2 * queueBusy(q) + (q.depth > 0);
const flowRank = (f) => 4 * severity(f.troubles) + 2 * f.busy + (f.sinks.length + f.channels.length > 0);
const ranked = (items, rank) =>
  items.map((item) => [rank(item), item]).sort(([a, x], [b, y]) => b - a || x.name.localeCompare(y.name)).map(([, item]) => item);

/**
 * @param {import("./api.js").Status} status
 * @returns {{flows: Flow[], others: Queue[]}} The others are the queues in no flow.
 */
export function arrange(status) {
  const queues = new Map(status.queues.map((q) => [q.name, q]));
  /** @type {Map<string, Flow>} */
  const flows = new Map();
  const flowAt = (name, from) => {
    const key = `${name} ${from ?? ""}`;
    if (!flows.has(key)) {
      flows.set(key, { key, name, from, hub: from ? undefined : queues.get(name), sources: [], sinks: [], channels: [] });
    }
    return flows.get(key);
  };
  const sorted = ranked(status.queues, queueRank);
  for (const q of sorted) for (const name of hubsOf(q)) flowAt(name).sources.push(q);
  for (const s of sinksOf(status)) flowAt(s.queue, s.from).sinks.push(s);
  for (const c of status.channels ?? []) {
    (c.type === "SDR" ? flowAt(c.xmitQueue ?? "") : flowAt(c.remoteQmgr || "Sender", c.connName || c.name)).channels.push(c);
  }
  const placed = new Set();
  for (const f of flows.values()) {
    const own = f.hub ? [f.hub, ...f.sources] : f.sources;
    for (const q of own) placed.add(q);
    f.troubles = [...f.sinks.flatMap(sinkTrouble), ...f.channels.flatMap(channelTrouble), ...own.flatMap(queueTrouble)]
      .sort((a, b) => severity([b]) - severity([a]));
    f.busy = own.some(queueBusy) || f.sinks.some((s) => moved("sink", s.name)) || f.channels.some((c) => moved("channel", c.name));
  }
  return { flows: ranked([...flows.values()], flowRank), others: sorted.filter((q) => !placed.has(q)) };
}

/**
 * Keeps what has the text in a name. A flow that only some sources match keeps only those.
 * @param {{flows: Flow[], others: Queue[]}} all @param {string} text
 */
export function narrow({ flows, others }, text) {
  const matches = ({ name }) => name.toLowerCase().includes(text.toLowerCase());
  return {
    flows: flows.flatMap((f) => {
      if ([f, ...f.sinks, ...f.channels].some(matches)) return [f];
      const sources = f.sources.filter((q) => matches(q) || matches({ name: q.streamQueue }));
      return sources.length ? [{ ...f, sources }] : [];
    }),
    others: others.filter(matches),
  };
}
