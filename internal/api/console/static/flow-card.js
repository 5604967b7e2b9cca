// Draws one flow: its sources, its hub and its outlets, joined by wires that carry the rates.

import { h } from "./dom.js";
import { age, count, number, rate } from "./format.js";
import { queueLink } from "./links.js";
import { troubleView } from "./lost-copies.js";
import { historyOf, rateOf } from "./rates.js";
import { sinkActions } from "./sink-actions.js";
import { channelTrouble, queueTrouble, sinkTrouble, tone } from "./trouble.js";

const SOURCES_SHOWN = 3;
export const TROUBLES_SHOWN = 3;
const kinds = { file: "archive", http: "webhook", kafka: "Kafka", nats: "NATS" };

/**
 * @param {import("./flows.js").Flow} flow
 * @param {import("./main.js").Live} live
 * @param {import("./flow-page.js").Fold} fold
 */
export function flowCard(flow, live, fold) {
  const sources = fold(`sources:${flow.key}`, flow.sources, SOURCES_SHOWN, (n) => count(n, "more source"));
  const troubles = fold(`troubles:${flow.key}`, flow.troubles, TROUBLES_SHOWN, (n) => count(n, "more problem"));
  const folded = flow.sources.slice(sources.shown.length);
  const outlets = [...flow.sinks.map((s) => sinkLane(s, live)), ...flow.channels.map(channelLane)];
  return h("article.flow.card", { "data-key": flow.key, "aria-label": `Flow through ${flow.name}` },
    h("div.diagram", {},
      h("div.lanes.in", {},
        sources.shown.map((q) => h("div.lane", { "data-key": q.name }, queueNode(q, via(q, flow)), wire(rateOf("copies", q.name), q.streamQoS))),
        sources.toggle && h("div.lane", {}, sources.toggle, wire(folded.reduce((sum, q) => sum + rateOf("copies", q.name), 0))),
        !flow.sources.length && h("div.lane", {}, ghost(flow.from ? "Another queue manager" : "No local queue streams here"), wire(0))),
      h("div.hub", {}, flow.hub ? queueNode(flow.hub) : distantNode(flow)),
      h("div.lanes.out", {}, outlets.length ? outlets : h("div.lane", {}, wire(0), ghost("No sink drains it")))),
    flow.troubles.length > 0 && h("div.troubles", {}, troubles.shown.map(troubleView(live)), troubles.toggle));
}

const ghost = (text) => h("div.node.ghost", {}, text);

function wire(perSecond, label, level) {
  return h("div.wire", { class: [perSecond > 0 && "moving", level].filter(Boolean).join(" ") },
    h("b", {}, perSecond > 0 && rate(perSecond)), h("small", {}, label));
}

const indirections = { alias: "alias", topic: "topic", remote: "remote queue" };

/** Names what stands between a source and the hub. */
const via = (q, flow) => q.streamQueue !== flow.name && `via ${indirections[q.streamRoute.type]} ${q.streamQueue}`;

function queueNode(q, note) {
  const [puts, gets] = [rateOf("puts", q.name), rateOf("gets", q.name)];
  return h("a.node", { href: queueLink(q.name), class: tone(queueTrouble(q)) },
    h("div.line", {}, h("span.name", {}, q.name), sparkline(historyOf("puts", q.name))),
    h("div.line", {},
      h("span.depth", {}, h("b", {}, number(q.depth)), " queued"),
      h("small", {}, puts || gets ? `in ${rate(puts)} · out ${rate(gets)}` : "idle")),
    note && h("small", {}, note),
    q.depth >= q.maxDepth / 100 && q.depth > 0 && h("progress", { value: q.depth, max: q.maxDepth, "aria-label": "Share of MAXDEPTH" }));
}

const deadEnds = { broken: "Leads nowhere", topic: "A topic with no subscription to show" };

const distantNode = (flow) => h("div.node", {}, h("span.name", {}, flow.name),
  h("small", {}, flow.from ?? deadEnds[flow.sources[0]?.streamRoute?.type] ?? "Not a queue that you may display"));

function sparkline(rates) {
  const top = Math.max(...rates);
  if (rates.length < 2 || top === 0) return null;
  const points = rates.map((r, i) => `${(48 * i) / (rates.length - 1)},${15 - (13 * r) / top}`).join(" ");
  return h("svg.spark", { viewBox: "0 0 48 16", "aria-hidden": "true" }, h("polyline", { points }));
}

function sinkLane(s, live) {
  const level = tone(sinkTrouble(s));
  const facts = [
    `${number(s.delivered)} delivered`,
    s.deadLettered > 0 && `${number(s.deadLettered)} dead-lettered`,
    s.skipped > 0 && `${number(s.skipped)} skipped`,
    s.backlog > 0 && s.oldestPut && level !== "ok" && `oldest ${age(s.oldestPut)}`,
  ];
  return h("div.lane", { "data-key": `sink ${s.name}` }, wire(rateOf("sink", s.name), "", level),
    outletNode(s, kinds[s.kind] ?? s.kind, level, facts, live.user.admin && sinkActions(s, live.refresh)));
}

function channelLane(c) {
  const level = tone(channelTrouble(c)), sends = c.type === "SDR";
  const facts = [`${number(c.messages)} ${sends ? "sent" : "received"}`, sends && `to ${c.remoteQmgr || c.connName}`];
  return h("div.lane", { "data-key": `channel ${c.name}` }, wire(rateOf("channel", c.name), "", level),
    outletNode(c, sends ? "sender" : "receiver", level, facts));
}

function outletNode({ name, state, backlog }, kind, level, facts, actions) {
  return h("div.node", { class: level },
    h("div.line", {}, h("span.name", {}, name, " ", h("small", {}, kind)), h("span.pill", { class: level }, state)),
    h("div.line", {}, h("span.depth", {}, h("b", {}, number(backlog)), " waiting"), actions),
    h("small", {}, facts.filter(Boolean).join(" · ")));
}
