// One message: a line that opens into its body, properties and descriptor.

import { convertedText } from "./api.js";
import { bodyView } from "./body.js";
import { fill, h } from "./dom.js";
import { bytes, instant } from "./format.js";
import { queueLink, searchLink } from "./links.js";
import { payloadOf } from "./payload.js";

const PREVIEW_LENGTH = 160;

const meanings = {
  Persistence: { 0: "not persistent", 1: "persistent" },
  MsgType: { 1: "request", 2: "reply", 4: "report", 8: "datagram" },
  Expiry: { "-1": "unlimited" },
  CCSID: { 1208: "UTF-8" },
};

/** Whether a descriptor field says nothing. */
const unset = ([name, value]) =>
  !meanings[name] && name !== "Priority" && (/^0*$/.test(value ?? "") || (name === "OriginalLength" && value === -1));

/**
 * @param {import("./api.js").MessageRecord} record
 * @param {{open?: boolean, queue?: string, size?: number}} options With the queue that it is on, it has a link
 *   of its own. The size is that of the whole body, of which a search returns only the start.
 */
export function messageView(record, { open, queue, size }) {
  const payload = payloadOf(record);
  size ??= payload.whole.length;
  const element = h("details.message", { open }, h("summary", {},
    h("time", {}, instant(record.headers.PutTime)),
    previewOf(record, payload, size),
    h("small", {}, record.masked && "masked, ", bytes(size))));
  const expand = () => element.children.length === 1 && element.append(details(record, queue, size));
  element.ontoggle = expand;
  if (open) expand();
  return element;
}

function previewOf(record, { whole, data, text, mayBeText }, size) {
  const { Format, CCSID } = record.headers, kind = Format === "MQSTR" ? `text in CCSID ${CCSID}` : "binary data";
  const preview = h("span.preview.muted", {}, data.length ? kind : "empty");
  function show(start) {
    if (!start) return;
    preview.classList.remove("muted");
    fill(preview, start);
  }
  if (text != null) show(text.slice(0, PREVIEW_LENGTH));
  else if (mayBeText && whole.length < size) {
    // If this fails the kind stays, and opening the message says why.
    convertedText(record, whole.subarray(0, whole.length - data.length + PREVIEW_LENGTH), size).then(show, () => {});
  }
  return preview;
}

const pairs = (rows) => h("dl.pairs", {}, rows.map(([name, ...value]) => [h("dt", {}, name), h("dd", {}, value)]));

function details(record, queue, size) {
  const { MsgId } = record.headers, properties = record.properties ?? [];
  const fields = Object.entries(record.headers);
  return h("div.parts", {},
    h("div", {}, bodyView(record, size), h("h3", {}, "Properties"),
      properties.length ? pairs(properties.map((p) => [p.name, p.value, " ", h("small", {}, p.type)])) : h("p.muted", {}, "None")),
    h("div", {},
      h("div.line", {}, h("h3", {}, "Descriptor"), queue && h("a", { href: queueLink(queue, { msgId: MsgId }) }, "Link to this message")),
      pairs(fields.filter((f) => !unset(f)).map(descriptorRow)),
      h("p", {}, h("small", {}, `Zero, blank or unset: ${fields.filter(unset).map(([name]) => name).join(", ")}`))));
}

function descriptorRow([name, value]) {
  const by = { MsgId: "msgId", CorrelId: "correlId" }[name];
  if (by) return [name, h("a", { href: searchLink(by, value), title: "Search queues and archives" }, value)];
  return [name, String(value), " ", h("small", {}, meanings[name]?.[value])];
}
