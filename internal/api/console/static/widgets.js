// Small parts that several pages share.

import { fill, h } from "./dom.js";
import { sentence } from "./format.js";

/** Sets the parts of a text between backticks as code. @param {string} text */
const prose = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {import("./trouble.js").Trouble} t */
export const troubleNote = (t) => h("div.trouble", { class: t.level },
  h("strong", {}, t.title),
  t.detail && [t.detail].flat().map((text) => h("p", {}, prose(text))),
  t.next && h("p", {}, h("b", {}, "Next: "), prose(t.next), "."),
  t.actions);

/** @param {string} title @param {Error} error */
export const errorNote = (title, error) => troubleNote({ level: "bad", title, detail: sentence(error.message) });

/** @param {string} title @param {string} [hint] */
export const emptyNote = (title, hint = "") => h("div.empty", {}, h("strong", {}, title), h("p", {}, prose(hint)));

/** @param {string} label @param {Element} control */
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/** @param {[label: string, value: string][]} figures */
export const figureList = (figures) =>
  h("dl.figures", {}, figures.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))));

/** Reports what a command did, until it is dismissed or the page changes. @param {...import("./dom.js").Child} content */
export function notify(...content) {
  const notice = document.getElementById("notice");
  fill(notice, content.length > 0 && [h("div", {}, content), h("button", { onclick: () => notify() }, "Dismiss")]);
}

/**
 * A form that cannot be sent twice at once, and shows why sending failed.
 * @param {string} failure The title of that error.
 * @param {(values: Record<string, string>) => Promise<void>} send
 * @param {import("./dom.js").Child} fields @param {import("./dom.js").Child} buttons
 */
export function form(failure, send, fields, buttons) {
  const problem = h("div.problem", { role: "alert" });
  const element = h("form.form", {}, fields, problem, h("div.actions", {}, buttons));
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(problem);
    await send(Object.fromEntries(new FormData(element))).catch((error) => fill(problem, errorNote(failure, error)));
    element.ariaBusy = null;
  };
  return element;
}

/**
 * Opens a modal form, which closes once it has been sent.
 * @param {{title: string, verb: string, failure: string, danger?: boolean}} words
 * @param {(values: Record<string, string>) => Promise<void>} send
 * @param {...import("./dom.js").Child} fields
 */
export function ask({ title, verb, failure, danger }, send, ...fields) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title),
    form(failure, (values) => send(values).then(() => dialog.close()), fields, [
      h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel"),
      h("button", { type: "submit", class: danger ? "danger" : "primary" }, verb),
    ]));
  document.body.append(dialog);
  dialog.showModal();
}
