// An experiment as a participant sees it. Ids are never shown, since they could sway a judgement.

import { call, within } from "../api.js";
import { button, empty, field, form } from "../controls.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { groupingBoard } from "./grouping.js";
import { pairTrials } from "./pairs.js";

export async function sittingPage({ collection, params, signal }) {
  const [experiment, participant] = [params.get("experiment"), params.get("participant").trim()];
  if (!participant) {
    const advice = "Your answers are saved as you go. Use the same name to carry on later.";
    return empty("Which textures look alike?", advice, nameForm(collection, experiment));
  }
  const path = within(collection, "experiments", experiment);
  const sitting = await call("GET", `${path}/sitting`, { query: { participant }, signal });
  const save = (route, body) =>
    call("PUT", `${path}/${route}`, { query: { participant }, body }).catch((error) => {
      throw new Error(`That was not saved. ${error.message}`);
    });
  const thanks = (review) =>
    empty(
      `Thank you, ${sitting.participant}`,
      "Your answers are saved.",
      button("Go back to them", review),
      h(
        "a.button.primary",
        { href: link("judge", collection, { experiment }) },
        "See the experiment",
      ),
    );
  const draw = sitting.kind === "grouping" ? groupingBoard : pairTrials;
  const listen = (actionFor) => onKey(actionFor, signal);
  return draw({ collection, sitting, save, thanks, onKey: listen, signal });
}

export function nameForm(collection, experiment) {
  const input = h("input", { name: "participant", required: true, maxlength: 64, autofocus: true });
  const start = ({ participant }) => go(link("judge", collection, { experiment, participant }));
  return form("Start", field("Your name", input), start);
}

/** `actionFor(key)` gives what a plain press of that key does, if anything. */
function onKey(actionFor, signal) {
  const listener = (event) => {
    if (
      event.repeat ||
      event.altKey ||
      event.ctrlKey ||
      event.metaKey ||
      event.target.matches("select")
    )
      return;
    const action = actionFor(event.key.toLowerCase());
    if (!action) return;
    event.preventDefault();
    action();
  };
  addEventListener("keydown", listener, { signal });
}
