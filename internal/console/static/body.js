// Shows a message's data as text or in hex.

import { fill, h } from "./dom.js";
import { bytes } from "./format.js";

const SHOWN_BYTES = 64 << 10;

/** @param {import("./api.js").MessageRecord} record @returns {Uint8Array} */
export function dataOf(record) {
  if (record.bodyBase64 == null) return new TextEncoder().encode(record.body ?? "");
  const binary = atob(record.bodyBase64), data = new Uint8Array(binary.length);
  for (let i = 0; i < data.length; i++) data[i] = binary.charCodeAt(i);
  return data;
}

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

/** @param {import("./api.js").MessageRecord} record @param {number} size The length of the whole body. */
export function bodyView(record, size) {
  const data = dataOf(record), shown = data.subarray(0, SHOWN_BYTES);
  const view = h("pre.body", { tabindex: 0, "aria-label": "Body" });
  const modes = { Text: () => new TextDecoder().decode(shown), Hex: () => hexDump(shown) };
  const buttons = Object.keys(modes).map((mode) => h("button.small", { name: mode, onclick: () => show(mode) }, mode));
  function show(mode) {
    for (const button of buttons) button.ariaPressed = String(button.name === mode);
    view.dataset.mode = mode;
    fill(view, modes[mode]());
  }
  show(record.bodyBase64 == null ? "Text" : "Hex");
  return [
    h("div.line", {},
      h("h3", {}, "Body", size > shown.length && ` (the first ${bytes(shown.length)})`),
      h("div.actions", {}, buttons,
        data.length === size && h("button.small", { onclick: () => download(data, `${record.headers.MsgId}.bin`) }, "Download"))),
    view,
  ];
}
