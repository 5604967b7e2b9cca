// Calls the public HTTP API. The types are those of /api/v1/openapi.yaml, cut to what is shown.

/**
 * @typedef {{name: string, depth: number, maxDepth: number, puts: number, gets: number, copies: number,
 *   streamQueue?: string, streamQoS?: string, streamRoute?: StreamRoute, oldestPut?: string,
 *   lostCopies?: LostCopies[]}} Queue
 * @typedef {{queue: string, reason: number, reasonName: string, count: number, total: number}} LostCopies
 * @typedef {{type: "alias" | "topic" | "remote" | "broken", queues?: string[], topic?: string, problem?: string}} StreamRoute
 * @typedef {{name: string, kind?: string, queue: string, from?: string, state: string, problem?: string,
 *   nextStep?: string, since?: string, backlog: number, oldestPut?: string, delivered: number,
 *   deadLettered: number, skipped: number}} Sink
 * @typedef {{name: string, type: "SDR" | "RCVR", state: string, problem?: string, connName?: string,
 *   remoteQmgr?: string, xmitQueue?: string, backlog: number, messages: number}} Channel
 * @typedef {{role: "leader" | "standby", instance: string, leader?: string, epoch: number, lagRecords: number,
 *   lagBytes: number, connected: boolean, trouble?: string, warnings?: string[], stream: string, streamBytes: number,
 *   standbys?: {instance: string, lagRecords: number, lagBytes: number}[]}} Replication
 * @typedef {{qmgr: string, version?: string, ready: boolean, problem?: string, queues: Queue[], sinks: Sink[],
 *   channels?: Channel[], lostCopies?: LostCopies[], storage: {diskBytes: number}, replication?: Replication}} Status
 * @typedef {{id: string, headers: Record<string, any>, body?: string, bodyBase64?: string,
 *   bodyHeadersBase64?: string, bodyExactBase64?: string, masked?: boolean,
 *   properties?: {name: string, type: string, value: string | null}[]}} MessageRecord
 * @typedef {{queue?: string, archive?: string, file?: string, record: MessageRecord, bodyBytes: number}} Match
 * @typedef {{name: string, admin: boolean}} User
 */

const API = "../api/v1";
const LOGIN = "../ibmmq/rest/v3/login";
const STATUS_TIMEOUT_MS = 8000;
/** A browse ends with the message that reaches this many characters. */
const BROWSE_LIMIT = 16 << 20;

export class ApiError extends Error {
  /** @param {string} message @param {number} status The HTTP status, or 0 if there was no answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} method @param {string} url @param {RequestInit} [init] */
async function call(method, url, init = {}) {
  const headers = { "X-Requested-With": "mqbridge-console", "ibm-mq-rest-csrf-token": "console", ...init.headers };
  const response = await fetch(url, { ...init, method, headers, cache: "no-store" }).catch(() => {
    throw new ApiError(method === "GET" ? "The server did not answer." : "The server did not answer, so this may or may not have been done.", 0);
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  // IBM's routes give a list of errors.
  throw new ApiError([error].flat()[0]?.message ?? `The server answered ${response.status}.`, response.status);
}

const json = async (method, url, init) => (await call(method, url, init)).json();
const recordsOf = (queue) => `${API}/queues/${encodeURIComponent(queue)}/records`;

/** @returns {Promise<Status>} */
export const status = () => json("GET", `${API}/status`, { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });

/** @returns {Promise<User>} */
export async function whoAmI() {
  const { user: [{ name, role }] } = await json("GET", LOGIN, { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });
  return { name, admin: role.includes("MQWebAdmin") };
}

/** @param {string} username @param {string} password */
export const logIn = (username, password) =>
  call("POST", LOGIN, { headers: { "Content-Type": "application/json" }, body: JSON.stringify({ username, password }) });

export const logOut = () => call("DELETE", LOGIN);

/** @param {LostCopies} lost */
export const acknowledge = ({ queue, reason, total }) =>
  json("POST", `${API}/queues/${encodeURIComponent(queue)}/lost-copies/acknowledge?${new URLSearchParams({ reason, total })}`);

/**
 * Reads messages without removing them.
 * @param {string} queue @param {Record<string, string>} query @param {AbortSignal} [signal]
 * @returns {Promise<{records: MessageRecord[], cut: boolean}>} With cut, their size ended the browse.
 */
export async function browse(queue, query, signal) {
  const response = await call("GET", `${recordsOf(queue)}?${new URLSearchParams(query)}`, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const records = [];
  let partial = "", size = 0;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) {
      const record = JSON.parse(line);
      if (record.error) throw new ApiError(record.error.message, 500);
      records.push(record);
      if ((size += line.length) >= BROWSE_LIMIT) {
        await reader.cancel();
        return { records, cut: true };
      }
    }
  }
  return { records, cut: false };
}

/**
 * Has the server convert the text in a message's data, which follows any headers.
 * @param {MessageRecord} record @param {Uint8Array} start The start of the data. @param {number} length That of all of it.
 */
export async function convertedText({ headers }, start, length) {
  const query = new URLSearchParams({ format: headers.Format, ccsid: headers.CCSID, encoding: headers.Encoding, length });
  return (await call("POST", `${API}/text?${query}`, { body: start })).text();
}

/**
 * @param {string} queue @param {object} record
 * @param {string} key Makes the put safe to repeat.
 * @returns {Promise<{msgIds: string[]}>}
 */
export const put = (queue, record, key) => json("POST", recordsOf(queue), {
  headers: { "Content-Type": "application/x-ndjson", "Idempotency-Key": key }, body: JSON.stringify(record) + "\n",
});

/**
 * @param {string} sink @param {"pause" | "resume" | "skip"} verb @param {Record<string, string>} [query]
 * @returns {Promise<{message: string}>}
 */
export const operate = (sink, verb, query = {}) =>
  json("POST", `${API}/sinks/${encodeURIComponent(sink)}/${verb}?${new URLSearchParams(query)}`);

/** @param {string} sink @returns {Promise<{message: string, msgId: string}>} */
export const nextMessage = (sink) => json("GET", `${API}/sinks/${encodeURIComponent(sink)}/next`);

/**
 * @param {"msgId" | "correlId"} by @param {string} id @param {{since?: string, until?: string}} times @param {AbortSignal} signal
 * @returns {Promise<{matches: Match[], incomplete?: string[]}>}
 */
export const search = (by, id, times, signal) => json("GET", `${API}/search?${new URLSearchParams({ [by]: id, ...times })}`, { signal });
