// A queue's figures, and the messages at its head.

import { browse } from "./api.js";
import { fill, h, patch } from "./dom.js";
import { age, count, number, rate } from "./format.js";
import { queueLink, searchLink } from "./links.js";
import { messageView } from "./message.js";
import { askToPut } from "./put.js";
import { rateOf } from "./rates.js";
import { troubleView } from "./lost-copies.js";
import { queueTrouble, sinkTrouble } from "./trouble.js";
import { emptyNote, errorNote, figureList } from "./widgets.js";

const FIRST_PAGE = 50;
const MOST = 1000;

/** Only local queues have a page, so an alias, topic or remote queue is followed by those behind it. */
function streamTargets({ streamQueue, streamRoute }) {
  const link = (name) => h("a", { href: queueLink(name) }, name);
  return streamRoute ? [streamQueue, (streamRoute.queues ?? []).map((name, i) => [i ? ", " : " → ", link(name)])] : link(streamQueue);
}

/** @type {import("./main.js").Page} */
export function queuePage(query, live, signal) {
  const name = query.get("name") ?? "", msgId = query.get("msgId");
  let limit = FIRST_PAGE;
  const summary = h("div.heading"), troubles = h("section"), list = h("section", {}, h("p.muted", {}, "Reading…"));

  async function load() {
    try {
      const { records, cut } = await browse(name, { count: String(limit), ...(msgId && { msgId }) }, signal);
      fill(list, records.length ? messages(records) : nothing(), (cut || records.length === limit) && more(records.length, cut));
    } catch (error) {
      fill(list, errorNote(`Could not browse ${name}`, error));
    }
  }

  const messages = (records) => h("div.card", {}, records.map((r) => messageView(r, { queue: name, open: records.length === 1 })));

  const nothing = () => (msgId
    ? [emptyNote("That message is not on this queue", "It may have been taken."), h("a", { href: searchLink("msgId", msgId) }, "Search all queues and archives for it")]
    : emptyNote("No messages", "Those that an application or the sinks have taken are gone from the queue."));

  function more(shown, cut) {
    if (cut || limit === MOST) return h("p.muted", {}, `These are the first ${count(shown, "message")}. Use Search or bridge browse for the rest.`);
    const onclick = () => {
      limit = Math.min(MOST, 4 * limit);
      load();
    };
    return h("button.fold", { onclick }, `Show more than these ${number(shown)}`);
  }

  function update() {
    const q = live.status.queues.find((q) => q.name === name);
    const sinks = live.status.sinks.filter((s) => s.queue === name && !s.from);
    patch(summary,
      h("div", {}, h("h1", {}, name), h("p.muted", {},
        q && `Holds up to ${count(q.maxDepth, "message")}`,
        q?.streamQueue && [" · streams to ", streamTargets(q)],
        sinks.length > 0 && ` · drained by ${sinks.map((s) => s.name).join(", ")}`)),
      q && figureList([
        ["Depth", number(q.depth)], ["In", rate(rateOf("puts", name))], ["Out", rate(rateOf("gets", name))],
        ["Oldest", q.oldestPut ? age(q.oldestPut) : "–"],
      ]));
    patch(troubles, [...(q ? queueTrouble(q) : []), ...sinks.flatMap(sinkTrouble)].map(troubleView(live)));
  }

  const reload = () => Promise.all([load(), live.refresh()]);
  const toolbar = h("div.line", {},
    msgId ? h("a", { href: queueLink(name) }, "← All messages") : h("h2", {}, "Messages, next to leave first"),
    h("div.actions", {},
      h("button", { onclick: reload }, "Refresh"),
      h("button.primary", { id: "put", onclick: () => askToPut(name, reload) }, "Put a test message")));
  load();
  return { title: name, content: [summary, troubles, toolbar, list], update };
}
