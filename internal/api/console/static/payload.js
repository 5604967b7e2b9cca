// Finds a message's bytes, and the application's text, in its record.

/** @param {string} base64 */
function decode(base64) {
  const binary = atob(base64), data = new Uint8Array(binary.length);
  for (let i = 0; i < data.length; i++) data[i] = binary.charCodeAt(i);
  return data;
}

/**
 * @param {import("./api.js").MessageRecord} record
 * @returns {{whole: Uint8Array, data: Uint8Array, text?: string, mayBeText: boolean}} Whole is all the bytes, and data
 *   those behind the headers. The server may find text where the record has none, as in a body that a search has cut.
 */
export function payloadOf(record) {
  const headers = decode(record.bodyHeadersBase64 ?? ""), encoded = record.bodyBase64 ?? record.bodyExactBase64;
  const data = encoded == null ? new TextEncoder().encode(record.body ?? "") : decode(encoded);
  const whole = new Uint8Array(headers.length + data.length);
  whole.set(headers);
  whole.set(data, headers.length);
  return { whole, data, text: record.body, mayBeText: headers.length > 0 || record.headers.Format === "MQSTR" };
}
