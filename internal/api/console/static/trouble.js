// Says what is wrong with a queue, a sink, a channel or replication, and what to do about it.

import { age, count, number, sentence } from "./format.js";

/** @typedef {{level: "bad" | "warn", title: string, detail?: string | string[], next?: string,
 *   lost?: import("./api.js").LostCopies[], actions?: import("./dom.js").Child}} Trouble */

const NEARLY_FULL = 0.8;

const sinkStates = {
  running: ["warn", "needs a look"],
  retrying: ["warn", "cannot deliver, and keeps trying"],
  paused: ["warn", "is paused"],
  unconfigured: ["warn", "is no longer configured"],
  blocked: ["bad", "is stuck at a message"],
  halted: ["bad", "has halted"],
};

/** @param {import("./api.js").Sink} s @returns {Trouble[]} */
export function sinkTrouble(s) {
  if (s.state === "running" && !s.problem) return [];
  const [level, words] = sinkStates[s.state] ?? ["warn", `is ${s.state}`];
  const since = s.since && s.state !== "running" ? ` (${age(s.since)})` : "";
  return [{ level, title: `Sink ${s.name} ${words}${since}`, detail: s.problem && sentence(s.problem), next: s.nextStep }];
}

/** @param {import("./api.js").Channel} c @returns {Trouble[]} */
export function channelTrouble(c) {
  const stranded = c.state === "inactive" && c.backlog > 0;
  if (!c.problem && !stranded && c.state !== "stopped" && c.state !== "retrying") return [];
  return [{
    level: c.state === "stopped" && c.problem ? "bad" : "warn",
    title: `Channel ${c.name} is ${c.state}`,
    detail: c.problem && sentence(c.problem),
    next: c.state === "stopped" || stranded
      ? `mend any cause, then run \`START CHANNEL(${c.name})\``
      : "check the other queue manager; messages stay queued meanwhile",
  }];
}

/** @param {import("./api.js").Queue} q @returns {Trouble[]} */
export function queueTrouble(q) {
  const troubles = [];
  if (q.depth > 0 && q.depth >= NEARLY_FULL * q.maxDepth) {
    const full = q.depth >= q.maxDepth;
    troubles.push({
      level: full ? "bad" : "warn",
      title: `${q.name} is ${full ? "full" : "nearly full"}`,
      detail: `It holds ${number(q.depth)} of ${count(q.maxDepth, "message")}. A full queue refuses puts and copies.`,
      next: "get whatever reads it going again, or raise its `MAXDEPTH`",
    });
  }
  if (q.streamRoute?.type === "broken") {
    troubles.push({
      level: "bad",
      title: `${q.name} cannot stream to ${q.streamQueue}`,
      detail: sentence(q.streamRoute.problem),
      next: "define what is missing, or change `STREAMQ`",
    });
  }
  if (q.lostCopies?.length) troubles.push(lossTrouble(q.lostCopies));
  return troubles;
}

/** @param {import("./api.js").LostCopies[]} lost The counts of one source. @returns {Trouble} */
const lossTrouble = (lost) => ({
  level: "bad",
  title: `${lost[0].queue} has lost ${count(lost.reduce((sum, l) => sum + l.count, 0), "copy", "copies")}`,
  detail: `The originals were put. The copies were refused with ${lost.map((l) => `${l.reasonName} (${number(l.count)})`).join(", ")}.`,
  next: "mend the cause, reconcile, and acknowledge the loss; with `STRMQOS(MUSTDUP)` a put fails rather than lose its copy",
  lost,
});

/** The losses of sources that no longer exist. @param {import("./api.js").Status} status @returns {Trouble[]} */
export function deletedSourceTrouble({ lostCopies = [], queues }) {
  const orphans = lostCopies.filter((lost) => !queues.some((q) => q.name === lost.queue));
  return [...Map.groupBy(orphans, (lost) => lost.queue).values()].map(lossTrouble);
}

/** @param {import("./api.js").Replication} [r] @returns {Trouble[]} */
export function replicationTrouble(r) {
  if (!r) return [];
  const troubles = [], leads = r.role === "leader", detail = r.trouble && sentence(r.trouble);
  if (!r.connected) {
    troubles.push({ level: "bad", title: `${r.instance} is cut off from NATS`, detail, next: "check the NATS servers, the network and the login; it keeps trying" });
  } else if (r.trouble) {
    troubles.push({ level: "bad", title: `${r.instance} has trouble with the stream`, detail });
  } else if (!leads && !r.leader) {
    troubles.push({ level: "warn", title: "No leader is heard", detail: "A standby takes over in a few seconds, once it has caught up." });
  } else if (leads && !r.standbys?.length) {
    troubles.push({
      level: "warn",
      title: "There is no standby",
      detail: `Messages are safe in the stream, but nothing would take over from ${r.instance}.`,
      next: "start another bridge with the same `BRIDGE_QMGR` and `BRIDGE_NATS_URL`",
    });
  }
  if (r.warnings?.length) {
    troubles.push({ level: "warn", title: "The set-up weakens the promise", detail: r.warnings.map(sentence) });
  }
  return troubles;
}

/** 2 if any is bad, 1 if there are only warnings, or 0. @param {Trouble[]} troubles */
export const severity = (troubles) => (troubles.some((t) => t.level === "bad") ? 2 : Math.min(1, troubles.length));

/** The class that colours whatever has these troubles. @param {Trouble[]} troubles */
export const tone = (troubles) => ["ok", "warn", "bad"][severity(troubles)];
