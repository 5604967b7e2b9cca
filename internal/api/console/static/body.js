// Shows a message's data as text or in hex.

import { convertedText } from "./api.js";
import { fill, h } from "./dom.js";
import { bytes, sentence } from "./format.js";
import { payloadOf } from "./payload.js";

const SHOWN_BYTES = 64 << 10;

/** @param {Uint8Array} data */
function hexDump(data) {
  const lines = [];
  for (let at = 0; at < data.length; at += 16) {
    const row = [...data.subarray(at, at + 16)];
    const hex = row.map((b) => b.toString(16).padStart(2, "0")).join(" ");
    const ascii = row.map((b) => (b >= 32 && b < 127 ? String.fromCharCode(b) : ".")).join("");
    lines.push(`${at.toString(16).padStart(6, "0")}  ${hex.padEnd(47)}  ${ascii}`);
  }
  return lines.join("\n");
}

function download(data, name) {
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * Text is the application's data alone. Hex and the download are all of it, headers included.
 * @param {import("./api.js").MessageRecord} record
 * @param {number} size The length of the whole body.
 */
export function bodyView(record, size) {
  const { whole, data, text, mayBeText } = payloadOf(record), shown = whole.subarray(0, SHOWN_BYTES);
  const view = h("pre.body", { tabindex: 0, "aria-label": "Body" }), note = h("p.muted");
  const modes = { Text: () => text?.slice(0, SHOWN_BYTES) ?? new TextDecoder().decode(data.subarray(0, SHOWN_BYTES)), Hex: () => hexDump(shown) };
  const buttons = Object.keys(modes).map((mode) => h("button.small", { name: mode, onclick: () => show(mode) }, mode));
  function show(mode) {
    for (const button of buttons) button.ariaPressed = String(button.name === mode);
    view.dataset.mode = mode;
    fill(view, modes[mode]());
  }
  function showConverted(converted) {
    const { Format, CCSID } = record.headers;
    modes.Text = () => converted.slice(0, SHOWN_BYTES);
    fill(note, `Text is converted from ${Format === "MQSTR" ? `CCSID ${CCSID}` : "the message's CCSID"}.`);
    show("Text");
  }
  show(text == null ? "Hex" : "Text");
  if (record.bodyExactBase64 != null) showConverted(text);
  else if (text == null && mayBeText) {
    convertedText(record, whole.subarray(0, whole.length - data.length + SHOWN_BYTES), size)
      .then(showConverted, (error) => fill(note, `Not converted to text. ${sentence(error.message)}`));
  }
  return [
    h("div.line", {},
      h("h3", {}, "Body", size > shown.length && ` (the first ${bytes(shown.length)})`),
      h("div.actions", {}, buttons,
        whole.length === size && h("button.small", { onclick: () => download(whole, `${record.headers.MsgId}.bin`) }, "Download"))),
    view, note,
  ];
}
