// One message: a line that opens into its body, properties and descriptor.

import { convertedText } from "./api.js";
import { bodyView } from "./body.js";
import { h } from "./dom.js";
import { bytes, instant } from "./format.js";
import { queueLink, searchLink } from "./links.js";
import { payloadOf, textStart } from "./payload.js";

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
 * @param {{open?: boolean, queue?: string, qmgr?: string, size?: number}} options With the queue that it is on, it has a link
 *   of its own. The size is that of the whole body, of which a search returns only the start.
 */
export function messageView(record, { open, queue, qmgr, size }) {
  const { text, instead, length } = previewOf(record);
  size ??= length;
  const element = h("details.message", { open }, h("summary", {},
    h("time", {}, instant(record.headers.PutTime)),
    h("span.preview", { class: !text && "muted" }, text || instead),
    h("small", {}, bytes(size))));
  const expand = () => element.children.length === 1 && element.append(details(record, queue, qmgr, size));
  element.ontoggle = expand;
  if (open) expand();
  return element;
}

function previewOf(record) {
  const { whole, data, format, ccsid, isUTF8 } = payloadOf(record);
  const kind = format === "MQSTR" ? `text in CCSID ${ccsid}` : "binary data";
  return { text: isUTF8 && textStart(data, PREVIEW_LENGTH), instead: data.length ? kind : "empty", length: whole.length };
}

const pairs = (rows) => h("dl.pairs", {}, rows.map(([name, ...value]) => [h("dt", {}, name), h("dd", {}, value)]));

function details(record, queue, qmgr, size) {
  const { MsgId } = record.headers, properties = record.properties ?? [];
  const fields = Object.entries(record.headers);
  return h("div.parts", {},
    h("div", {}, bodyView(record, size, queue && (() => convertedText(qmgr, queue, record))), h("h3", {}, "Properties"),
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
