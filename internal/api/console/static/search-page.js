// Finds messages by MsgId or CorrelId, on queues and in archives.

import { search } from "./api.js";
import { fill, h } from "./dom.js";
import { count, sentence } from "./format.js";
import { queueLink, searchLink } from "./links.js";
import { messageView } from "./message.js";
import { emptyNote, errorNote, field, troubleNote } from "./widgets.js";

/** @type {import("./main.js").Page} */
export function searchPage(query, live, signal) {
  const by = query.has("correlId") ? "correlId" : "msgId", id = query.get(by);
  const results = h("section", { "aria-live": "polite" });
  const kind = h("select", { "aria-label": "Search by" },
    h("option", { value: "msgId" }, "MsgId"), h("option", { value: "correlId", selected: by === "correlId" }, "CorrelId"));
  const input = h("input.id", {
    type: "search", value: id, required: true, autofocus: !id, "aria-label": "Id", autocomplete: "off", spellcheck: "false",
    placeholder: "48 hex digits, with or without ID:",
  });
  const bounds = [["since", "Put since", "2h, or 2026-12-25 09:30"], ["until", "Put until", "now"]].map(([name, label, placeholder]) =>
    ({ name, label, control: h("input", { name, value: query.get(name), placeholder, autocomplete: "off", spellcheck: "false" }) }));
  /** The bounds that are not blank. */
  const times = (valueOf) => Object.fromEntries(bounds.map((b) => [b.name, valueOf(b)?.trim()]).filter(([, value]) => value));
  const asked = times((b) => query.get(b.name));

  async function run() {
    fill(results, h("p.muted", {}, "Searching…"));
    fill(results, await search(by, id, asked, signal).then(found, (error) => errorNote("Could not search", error)));
  }

  function onsubmit(event) {
    event.preventDefault();
    const typed = searchLink(kind.value, input.value.trim(), times((b) => b.control.value));
    if (id && typed === searchLink(by, id, asked)) run();
    else location.hash = typed;
  }

  if (id) run();
  return {
    title: "Search",
    content: [
      h("div", {}, h("h1", {}, "Find a message"), h("p.muted", {}, "Looks on the queues and in the archives. Nothing is removed.")),
      h("form.search", { role: "search", onsubmit }, kind, input, h("button.primary", { type: "submit" }, "Search"),
        h("div.times", {}, bounds.map((b) => field(b.label, b.control)), h("small", {}, "Optional. A time without a zone is UTC."))),
      results,
    ],
  };
}

function found({ matches, incomplete }) {
  const gaps = (incomplete ?? []).map((why) => troubleNote({ level: "warn", title: "The search is incomplete", detail: sentence(why) }));
  if (!matches.length) {
    return [gaps, emptyNote(gaps.length ? "No message found in what was searched" : "No message found", "One that has left its queue is found only if an archive holds it.")];
  }
  return [gaps, h("h2", {}, count(matches.length, "match", "matches")), matches.map((match, i) => h("div.card", {},
    h("div.place", {}, h("span.pill", {}, match.queue ? "queue" : "archive"),
      match.queue ? h("a.name", { href: queueLink(match.queue) }, match.queue) : [h("span.name", {}, match.archive), h("small", {}, match.file)]),
    messageView(match.record, { queue: match.queue, open: i === 0, size: match.bodyBytes })))];
}
