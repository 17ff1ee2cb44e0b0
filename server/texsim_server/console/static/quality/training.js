// The Train button, its progress and its scores.

import { call, within } from "../api.js";
import { action } from "../controls.js";
import { h } from "../dom.js";
import { follow } from "../operations.js";
import { count, measureName, score } from "../wording.js";
import { crossValidated } from "./leaderboard.js";

export function trainer(collection, truth, slot, signal) {
  const train = async () => {
    const started = await call("POST", within(collection, "train"), { body: { truth } });
    return report((await follow(started, slot, signal)).training);
  };
  return action("Train", slot, train);
}

function report({ feature, textures, replaced, measure, before, after }) {
  const figure = (label, value) =>
    h("div", {}, h("span.muted", {}, label), h("strong", {}, score(value)));
  return h(
    "section.card.training",
    { role: "status" },
    h("h2", {}, `Trained ${feature} on ${count(textures, "texture")}`),
    h("div.row.figures", {}, figure("Before", before), figure("After", after)),
    h(
      "p.muted",
      {},
      `${measureName(measure)}, on textures that the model had not seen `,
      crossValidated(),
    ),
    h(
      "p",
      {},
      replaced
        ? "Searches now use the new model. Press Evaluate to put it on the leaderboard."
        : "The new model was not clearly better, so the old one stays. More judgements may help.",
    ),
  );
}
