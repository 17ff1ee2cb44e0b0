// Quality: how well each feature agrees with a ground truth.

import { call, listAll, within } from "../api.js";
import { action, empty, field, heading, select } from "../controls.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { evaluationHistory } from "./history.js";
import { leaderboard } from "./leaderboard.js";
import { monitorPanels } from "./monitors.js";
import { queryComparison } from "./queries.js";
import { trainer } from "./training.js";
import { truthAdder } from "./truths.js";

export async function qualityPage({ collection, params, signal }) {
  const [truths, evaluations, monitors] = await Promise.all(
    ["truths", "evaluations", "monitors"].map((kind) => listAll(within(collection, kind))),
  );
  const names = truths.map(({ name }) => name);
  const truth =
    params.get("truth") ?? names.find((name) => name === evaluations.at(-1)?.truth) ?? names[0];
  // A monitor whose own truth has gone, or that has none, is shown with every truth.
  const watching = monitors.filter(
    ({ watch }) => watch.truth === truth || !names.includes(watch.truth),
  );
  if (!truth)
    return [noTruth(collection), h("div.stack", {}, await monitorPanels(collection, watching))];

  const { form, created, outdated } = truths.find(({ name }) => name === truth) ?? {};
  // Earlier evaluations were against other judgements that had this name.
  const history = evaluations.filter(
    (each) => each.truth === truth && !(new Date(each.created) < new Date(created)),
  );
  const shown = params.get("evaluation") ?? history.at(-1)?.name;
  const evaluation =
    shown && (await call("GET", within(collection, "evaluations", shown), { signal }));

  const judge = form === "classes" ? "Labels" : "People";
  const outcome = h("div.outcome", {});
  const evaluate = async () => {
    await call("POST", within(collection, "evaluations"), { body: { truth }, signal });
    go(link("quality", collection, { truth }));
  };
  const choose = (truth) => go(link("quality", collection, { truth }));
  return [
    heading(
      "Agreement with judgements",
      field("Ground truth", select(names, truth, choose)),
      action("Evaluate", outcome, evaluate, "primary"),
      trainer(collection, truth, outcome, signal),
    ),
    h(
      "div.stack",
      {},
      outcome,
      outdated &&
        h("p.notice.bad", {}, `“${truth}” is out of date: save it again from its experiment.`),
      evaluation
        ? leaderboard(evaluation)
        : empty("Not evaluated yet", `Press Evaluate to score every feature against “${truth}”.`),
      h(
        "div.columns",
        {},
        history.length > 0 && evaluationHistory(collection, history, shown),
        await monitorPanels(collection, watching, truth),
      ),
      evaluation && queryComparison(collection, evaluation, judge),
      h("details", {}, h("summary", {}, "Add a ground truth"), truthAdder(collection)),
    ),
  ];
}

function noTruth(collection) {
  const collect = h("a.button.primary", { href: link("judge", collection) }, "Collect judgements");
  return [
    empty(
      "No ground truth yet",
      "Quality is agreement with what people say looks alike. Ask them, or bring judgements that you have.",
      collect,
    ),
    truthAdder(collection),
  ];
}
