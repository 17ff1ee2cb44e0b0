// The features in order of score, each with its interval.

import { field, select, table } from "../controls.js";
import { fill, h } from "../dom.js";
import { count, score, when } from "../wording.js";
import { meaningOf, measureName } from "./measures.js";

export function leaderboard({ results, measure, texture_count, created, notes }) {
  const measures = [...new Set(results.flatMap(({ scores }) => Object.keys(scores)))];
  const board = h("div.leaderboard", {});
  const draw = (chosen) =>
    fill(board, h("p.muted", {}, meaningOf(chosen)), ranking(results, chosen, chosen === measure));
  draw(measure);
  const { ceiling } = results[0].scores[measure];
  const chooser = select(
    measures.map((name) => [name, measureName(name)]),
    measure,
    draw,
  );
  return h(
    "section.card",
    {},
    h(
      "div.heading",
      {},
      h("h2", {}, "Leaderboard"),
      measures.length > 1 && field("Measure", chooser),
    ),
    board,
    h(
      "p.hint",
      {},
      `${count(texture_count, "texture")}, ${when(created)}. Higher is better. The solid band is the 95% interval, and the dashed line is chance.`,
    ),
    ceiling != null &&
      h(
        "p.hint",
        {},
        `Half of the participants agree with the other half at ${measureName(measure)} ${score(ceiling)}.`,
      ),
    notes.map((note) => h("p.hint", {}, note)),
  );
}

/** The server tests the differences of its main measure only. */
function ranking(results, measure, isTested) {
  const scored = results.filter(({ scores }) => scores[measure]);
  scored.sort((a, b) => b.scores[measure].value - a.scores[measure].value);
  const floor = scored.some(({ scores }) => scores[measure].low < 0) ? -1 : 0;
  const rows = scored.map(({ feature, cross_validated, scores, p_value }) => {
    const { value, low, high } = scores[measure];
    return [
      [h("strong", {}, feature), " ", cross_validated && crossValidated()],
      [h("strong", {}, score(value)), " ", h("span.note", {}, `${score(low)}–${score(high)}`)],
      bar(scores[measure], floor),
      isTested && h("span.note", {}, verdict(p_value)),
    ];
  });
  return table(
    ["Feature", measureName(measure), `${floor} to 1`, isTested && "Against the best"],
    rows,
  );
}

export function crossValidated() {
  return h(
    "span.badge",
    { title: "Scored by models that had not seen these textures" },
    "cross-validated",
  );
}

function bar({ value, low, high, chance }, floor) {
  const at = (number) => `${(100 * (number - floor)) / (1 - floor)}%`;
  const style = {
    "--value": at(value),
    "--low": at(low),
    "--high": at(high),
    "--chance": at(chance),
  };
  return h("div.interval", { style, role: "img", "aria-label": `Chance is ${score(chance)}` });
}

function verdict(p) {
  if (p == null) return "best";
  return `${p < 0.05 ? "worse" : "too close to call"}, ${p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`}`;
}
