// The login form.

import { logIn } from "./api.js";
import { h } from "./dom.js";
import { field, form } from "./widgets.js";

/** @param {() => Promise<void>} done */
export function loginForm(done) {
  return h("div.login.card", {}, h("h1", {}, "Log in"),
    form("Could not log in", ({ username, password }) => logIn(username.trim(), password).then(() => localStorage.setItem("loggedIn", "yes")).then(done), [
      h("p.muted", {}, "Use admin, app, or another user of this queue manager."),
      field("User", h("input", { name: "username", required: true, autofocus: true, autocomplete: "username", autocapitalize: "none" })),
      field("Password", h("input", { name: "password", type: "password", required: true, autocomplete: "current-password" })),
    ], h("button.primary", { type: "submit" }, "Log in")));
}
