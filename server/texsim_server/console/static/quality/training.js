// Train: its warning, its progress, its result and its undo. The server keeps them all.

import { call, within } from "../api.js";
import { action, notice, show } from "../controls.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { follow, operationsOf } from "../operations.js";
import { live } from "../polling.js";
import { count, score, when } from "../wording.js";
import { crossValidated } from "./leaderboard.js";
import { measureName } from "./measures.js";

export function trainButton(collection, truth, outcome) {
  const train = async () => {
    const effect =
      "If the new model agrees better with these judgements, it replaces the ranker that everyone's searches use. You can undo that.";
    await ask(`Train on “${truth}”?`, h("p.muted", {}, effect), "Train");
    await call("POST", within(collection, "train"), { body: { truth } });
    go(link("quality", collection, { truth }));
  };
  return action("Train", outcome, train);
}

/** The collection's latest training or undo, whoever started it, running or finished. */
export function trainingPanel(collection, signal) {
  let latest;
  async function latestName() {
    const operations = await operationsOf(collection, signal);
    latest = operations.findLast(({ kind }) => kind === "train" || kind === "undo");
    return latest?.name ?? null;
  }
  return live(latestName, () => trainingCard(collection, latest, signal), signal);
}

async function trainingCard(collection, latest, signal) {
  const [result, undo] = [h("div.stack", {}), h("div.row", {})];
  async function refresh() {
    if (latest) await show(result, () => follow(latest, result, signal).then(report, unfinished));
    await show(undo, () => undoButton(collection, signal));
  }
  const refreshed = refresh();
  if (latest?.state !== "running") await refreshed;
  if (!latest && !undo.hasChildNodes()) return null;
  return h("section.card.training", { "aria-label": "Training" }, result, undo);
}

function unfinished(error) {
  return notice(`The last training did not finish: ${error.message}`);
}

function report({ kind, training, create_time }) {
  if (kind === "undo") return notice(`The last training was undone, ${when(create_time)}.`);
  const { feature, truth, textures, replaced, measure, before, after } = training;
  const figure = (label, value) =>
    h("div", {}, h("span.muted", {}, label), h("strong", {}, score(value)));
  const source = count(textures, "texture") + (truth ? ` of “${truth}”` : "");
  return [
    h(
      "div.heading",
      {},
      h("h2", {}, `Trained on ${source}`),
      h("span.hint", {}, when(create_time)),
    ),
    measure && h("div.row.figures", {}, figure("Before", before), figure("After", after)),
    measure &&
      h(
        "p.muted",
        {},
        `${measureName(measure)}, on textures that the model had not seen `,
        crossValidated(),
      ),
    h(
      "p",
      { role: "status" },
      replaced
        ? `The new model was put to use, as “${feature}”. Press Evaluate to score it beside the rest.`
        : "The new model was not clearly better, so the old one stays. More judgements may help.",
    ),
  ];
}

async function undoButton(collection, signal) {
  const { can_undo } = await call("GET", within(collection), { signal });
  const outcome = h("div.outcome", {});
  const undo = async () => {
    const effect = "Searches go back to the ranker that they had before it.";
    await ask("Undo the training?", h("p.muted", {}, effect), "Undo");
    await call("POST", within(collection, "train", "undo"));
    go();
  };
  return can_undo && [action("Undo the training", outcome, undo), outcome];
}
