// A truth's evaluations over time.

import { select } from "../controls.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { when } from "../wording.js";
import { chart } from "./chart.js";
import { measureName } from "./measures.js";

const MAX_LINES = 6;

export function evaluationHistory(collection, evaluations, shown) {
  const { truth, measure, results } = evaluations.at(-1);
  const leaders = results.toSorted((a, b) => a.rank - b.rank).slice(0, MAX_LINES);
  const series = leaders.map(({ feature, cross_validated }) => ({
    label: cross_validated ? `${feature} (cross-validated)` : feature,
    values: evaluations.map(
      (each) => each.results.find((result) => result.feature === feature)?.scores[measure]?.value,
    ),
  }));
  const choices = evaluations.map(({ name, created }, place) => [
    name,
    `${place + 1}. ${when(created)}`,
  ]);
  const open = (evaluation) => go(link("quality", collection, { truth, evaluation }));
  const chooser = select(choices.toReversed(), shown, open, { "aria-label": "Evaluation shown" });
  return h(
    "section.card",
    {},
    h("div.heading", {}, h("h2", {}, `History of ${measureName(measure)}`), chooser),
    chart(
      evaluations.map(({ created }) => created),
      series,
    ),
  );
}
