// Pause, resume and skip.

import { nextMessage, operate } from "./api.js";
import { h } from "./dom.js";
import { ask, errorNote, field, notify } from "./widgets.js";

/**
 * The buttons that a sink's state allows.
 * @param {import("./api.js").Sink} sink @param {() => void} refresh
 */
export function sinkActions(sink, refresh) {
  const run = async (verb, query) => {
    notify((await operate(sink.name, verb, query).finally(refresh)).message);
  };
  const button = (label, states, onclick) =>
    states.includes(sink.state) && h("button.small", { "aria-label": `${label} ${sink.name}`, onclick, "data-key": label }, label);
  const direct = (verb) => () => run(verb).catch((error) => notify(errorNote(`Could not ${verb} ${sink.name}`, error)));
  return h("div.actions", {},
    button("Pause", ["running", "retrying", "blocked"], direct("pause")),
    button("Resume", ["paused", "blocked", "halted"], direct("resume")),
    button("Skip", ["paused", "blocked"], () =>
      askToSkip(sink, run).catch((error) => notify(errorNote(`Could not skip for ${sink.name}`, error)))));
}

/** The skip names the message that the dialog shows, so it cannot take another. */
async function askToSkip(sink, run) {
  const { message, msgId } = await nextMessage(sink.name);
  const which = sink.state === "blocked" ? "the message at which it is stuck" : `its next message on ${sink.queue}`;
  ask({ title: `Skip a message for ${sink.name}?`, verb: "Skip the message", failure: "The skip was not confirmed", danger: true },
    ({ to }) => run("skip", to.trim() ? { message, to: to.trim() } : { message }),
    h("p", {}, `This sink will never deliver ${which}. Other sinks still get it. This cannot be undone.`),
    h("p", {}, "Its MsgId is ", h("span.id", {}, msgId), "."),
    field("Keep it on this queue, or leave blank to discard it", h("input", { name: "to", spellcheck: "false", autocomplete: "off" })));
}
