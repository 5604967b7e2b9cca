// The form that puts a test message.

import { put } from "./api.js";
import { h } from "./dom.js";
import { searchLink } from "./links.js";
import { ask, field, notify } from "./widgets.js";

function parseProperties(text) {
  return text.split("\n").filter((line) => line.trim()).map((line) => {
    const at = line.indexOf("=");
    if (at < 0) throw new Error(`the property “${line.trim()}” has no value; write name=value`);
    return { name: line.slice(0, at).trim(), value: line.slice(at + 1).trim() };
  });
}

/** @param {string} queue @param {() => void} done */
export function askToPut(queue, done) {
  // One key for as long as the form is open: sending again after a lost answer cannot put twice.
  const key = `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  async function send({ body, properties, correlId, persistent }) {
    const headers = { Persistence: persistent ? 1 : 0, CorrelId: correlId.trim() || null };
    const { msgIds: [id] } = await put(queue, { headers, properties: parseProperties(properties), body }, key);
    notify(`Put on ${queue} as `, h("a.id", { href: searchLink("msgId", id) }, id));
    done();
  }
  ask({ title: `Put a test message on ${queue}`, verb: "Put the message", failure: "The put was not confirmed" }, send,
    h("p.muted", {}, "It is a real message: applications and sinks get it like any other."),
    field("Body", h("textarea", { name: "body", rows: 6, spellcheck: "false" })),
    field("Properties, one name=value a line", h("textarea", { name: "properties", rows: 2, spellcheck: "false" })),
    field("CorrelId, 48 hex digits (optional)", h("input.id", { name: "correlId", autocomplete: "off", spellcheck: "false" })),
    h("label", {}, h("input", { type: "checkbox", name: "persistent", checked: true }), " Persistent"));
}
