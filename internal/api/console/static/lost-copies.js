// The button that acknowledges lost copies.

import { acknowledge } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { ask, notify, troubleNote } from "./widgets.js";

/**
 * Draws a trouble, with a button for each of its counts of lost copies.
 * @param {import("./main.js").Live} live @returns {(t: import("./trouble.js").Trouble) => Element}
 */
export const troubleView = (live) => (t) => troubleNote({
  ...t,
  actions: t.lost && live.user.admin && h("div.actions", {}, t.lost.map((lost) =>
    h("button.small.acknowledge", { "data-key": `${lost.queue} ${lost.reason}`, onclick: () => askToAcknowledge(lost, live.refresh) },
      t.lost.length > 1 ? `Acknowledge ${lost.reasonName}` : "Acknowledge"))),
});

/** The dialog keeps the count that it opened with, so later losses stay. */
function askToAcknowledge(lost, refresh) {
  const copies = count(lost.count, "lost copy", "lost copies");
  ask({ title: `Acknowledge ${copies} of ${lost.queue}?`, verb: "Acknowledge", failure: "The acknowledgement was not confirmed" },
    async () => {
      await acknowledge(lost).finally(refresh);
      notify(`Acknowledged ${copies} of ${lost.queue}.`);
    },
    h("p", {}, `They were lost with ${lost.reasonName}, and this does not bring them back. Any that are lost from now on will show again.`));
}
