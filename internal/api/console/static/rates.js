// Turns the status's cumulative counts into rates. History lives only in this tab.

const SAMPLES = 31;
/** A rate is the mean over this many intervals. */
const WINDOW = 3;
/** Samples further apart than this, as after an outage or a hidden tab, give no rate. */
const GAP_MS = 15000;

/** @typedef {"puts" | "gets" | "copies" | "sink" | "channel"} Counter */

/** @type {{at: number, counts: Map<string, number>}[]} */
let samples = [];

/** @param {import("./api.js").Status} status */
export function sample(status) {
  const at = Date.now(), counts = new Map();
  for (const q of status.queues) {
    for (const counter of ["puts", "gets", "copies"]) counts.set(`${counter} ${q.name}`, q[counter]);
  }
  for (const s of status.sinks) counts.set(`sink ${s.name}`, s.delivered);
  for (const c of status.channels ?? []) {
    counts.set(`channel ${c.name}`, (counts.get(`channel ${c.name}`) ?? 0) + c.messages);
  }
  if (at - samples.at(-1)?.at > GAP_MS) samples = [];
  samples = [...samples.slice(1 - SAMPLES), { at, counts }];
}

/** A count that is new, or fell at a restart, has no rate. */
function between(from, to, key) {
  const rise = to?.counts.get(key) - from?.counts.get(key);
  return rise > 0 ? (1000 * rise) / Math.max(1, to.at - from.at) : 0;
}

/** Messages a second, lately. @param {Counter} counter @param {string} name */
export const rateOf = (counter, name) => between(samples.at(-1 - WINDOW) ?? samples[0], samples.at(-1), `${counter} ${name}`);

/** The rate in each interval, oldest first. @param {Counter} counter @param {string} name */
export const historyOf = (counter, name) => samples.slice(1).map((to, i) => between(samples[i], to, `${counter} ${name}`));

/** Whether a count rose within the last minute or so. @param {Counter} counter @param {string} name */
export const moved = (counter, name) => between(samples[0], samples.at(-1), `${counter} ${name}`) > 0;
