// Finds the application's data in a record, behind any RFH2 headers.

const RFH2_FIXED_BYTES = 36;
const MOST_HEADERS = 16;
const [CCSID_INHERIT, CCSID_OF_QMGR, CCSID_UTF8] = [-2, 0, 1208];

/** @param {import("./api.js").MessageRecord} record @returns {Uint8Array} All the data, headers included. */
export function dataOf(record) {
  if (record.bodyBase64 == null) return new TextEncoder().encode(record.body ?? "");
  const binary = atob(record.bodyBase64), data = new Uint8Array(binary.length);
  for (let i = 0; i < data.length; i++) data[i] = binary.charCodeAt(i);
  return data;
}

/**
 * Stops at a header that is cut short or in EBCDIC, which leaves the format MQHRF2.
 * @param {import("./api.js").MessageRecord} record
 * @returns {{whole: Uint8Array, data: Uint8Array, format: string, ccsid: number, isUTF8: boolean}}
 */
export function payloadOf(record) {
  const whole = dataOf(record);
  let { Format: format, CCSID: ccsid, Encoding: encoding } = record.headers, data = whole;
  const chars = (from, to) => String.fromCharCode(...data.subarray(from, to)).replace(/[ \0]+$/, "");
  for (let n = 0; n < MOST_HEADERS && format === "MQHRF2" && data.length >= RFH2_FIXED_BYTES && chars(0, 4) === "RFH"; n++) {
    const fields = new DataView(data.buffer, data.byteOffset), littleEndian = (encoding & 0xf) === 2;
    const [length, nextEncoding, nextCCSID] = [8, 12, 16].map((at) => fields.getInt32(at, littleEndian));
    if (length < RFH2_FIXED_BYTES || length > data.length) break;
    [format, encoding, data] = [chars(20, 28), nextEncoding, data.subarray(length)];
    if (nextCCSID !== CCSID_INHERIT) ccsid = nextCCSID;
  }
  const isUTF8 = record.bodyBase64 == null || (format === "MQSTR" && (ccsid === CCSID_UTF8 || ccsid === CCSID_OF_QMGR));
  return { whole, data, format, ccsid, isUTF8 };
}

/** Decodes the start of UTF-8 data, and leaves out a character that the cut splits. @param {Uint8Array} data @param {number} length */
export const textStart = (data, length) => new TextDecoder().decode(data.subarray(0, length), { stream: data.length > length });
