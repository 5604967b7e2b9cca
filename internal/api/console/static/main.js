// Polls the status while the tab is visible, and shows the page that the address names.

import * as api from "./api.js";
import { fill, h, patch } from "./dom.js";
import { flowPage } from "./flow-page.js";
import { age, sentence } from "./format.js";
import { currentRoute } from "./links.js";
import { loginForm } from "./login.js";
import { queuePage } from "./queue-page.js";
import { sample } from "./rates.js";
import { isStandby, standbyPage } from "./replication.js";
import { searchPage } from "./search-page.js";
import { errorNote, notify, troubleNote } from "./widgets.js";

/**
 * @typedef {{status: api.Status, user: api.User, refresh: () => Promise<void>}} Live
 * @typedef {{title: string, content: import("./dom.js").Child, update?: () => void}} View Its update follows each status.
 * @typedef {(query: URLSearchParams, live: Live, left: AbortSignal) => View} Page
 */

const POLL_MS = 2000;
const pages = new Map([["queue", queuePage], ["search", searchPage]]);
const main = document.querySelector("main"), outage = document.getElementById("outage"), session = document.getElementById("session");

/** @type {Live} */
const live = { status: null, user: null, refresh };
/** @type {View | null} */
let view = null;
let leaving = new AbortController();
let timer = 0, latestPoll = 0, answeredAt = 0;

/** @param {(left: AbortSignal) => View} make */
function show(make) {
  leaving.abort();
  leaving = new AbortController();
  document.querySelector("dialog")?.close();
  notify();
  view = make(leaving.signal);
  view.update?.();
  document.title = [view.title, live.status?.qmgr, "mqbridge"].filter(Boolean).join(" · ");
  fill(main, view.content);
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

function route() {
  if (!live.status) return;
  const { page, query } = currentRoute();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${page}` ? "page" : null;
  // A standby keeps the address, so the page that it names opens at a failover.
  const make = isStandby(live.status) ? standbyPage : pages.get(page) ?? flowPage;
  show((left) => make(query, live, left));
}

async function refresh() {
  clearTimeout(timer);
  const poll = ++latestPoll;
  const answer = await Promise.all([api.whoAmI(), api.status()]).catch((error) => error);
  if (poll !== latestPoll) return;
  if (answer.status === 401) return askForLogin();
  if (!document.hidden) timer = setTimeout(refresh, POLL_MS);
  if (answer instanceof Error) return showOutage(answer);

  const before = live.status;
  [live.user, live.status] = answer;
  answeredAt = Date.now();
  if (!isStandby(live.status)) sample(live.status);
  patch(outage);
  showSession(true);
  if (!before || isStandby(before) !== isStandby(live.status)) route();
  else view.update?.();
}

function askForLogin() {
  const asking = view && !live.status;
  live.status = live.user = null;
  patch(outage);
  patch(session);
  document.body.classList.remove("stale");
  if (!asking) show(() => ({ title: "Log in", content: loginForm(refresh) }));
}

function showOutage(error) {
  patch(outage, troubleNote({
    level: "bad",
    title: error.status ? "The server gives no status" : "The server is unreachable",
    detail: sentence(error.message) + (live.status ? ` What you see is ${age(answeredAt)} old.` : ""),
    next: "check it with `bridge health`; this page keeps trying",
  }));
  if (live.status) showSession(false);
}

function showSession(fresh) {
  const logOut = () => api.logOut().then(refresh, (error) => notify(errorNote("Could not log out", error)));
  const { replication } = live.status;
  document.body.classList.toggle("stale", !fresh);
  patch(session,
    h("span.name", { title: live.status.version }, live.status.qmgr),
    fresh && replication && h("span.pill", {}, `${replication.instance} · ${replication.role}`),
    h("span.pill", { class: fresh ? "ok" : "bad" }, fresh ? "live" : "offline"),
    h("span.muted", {}, live.user.name),
    // Only a user who has met the form has a login to end.
    localStorage.getItem("loggedIn") && h("button.small", { onclick: logOut }, "Log out"));
}

addEventListener("hashchange", route);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  main.querySelector("input[type=search]")?.focus();
});
refresh();
