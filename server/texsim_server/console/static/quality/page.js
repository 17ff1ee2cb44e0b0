// Quality: how well each feature agrees with a ground truth, and the monitors that watch it.

import { call, listAll, within } from "../api.js";
import {
  action,
  downloader,
  empty,
  field,
  heading,
  linkButton,
  notice,
  select,
} from "../controls.js";
import { warn } from "../dialogs.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { live } from "../polling.js";
import { count } from "../wording.js";
import { evaluationHistory } from "./history.js";
import { leaderboard } from "./leaderboard.js";
import { monitorSections } from "./monitors.js";
import { queryComparison } from "./queries.js";
import { trainButton, trainingPanel } from "./training.js";
import { truthAdder } from "./truths.js";

export async function qualityPage({ collection, params, signal }) {
  if (params.has("add")) return [heading("Add a ground truth"), truthAdder(collection)];
  const list = (kind) => listAll(within(collection, kind), { signal });
  const outcome = h("div.outcome", {});
  const view = {
    collection,
    params,
    signal,
    outcome,
    training: await trainingPanel(collection, signal),
  };
  const [agreement, { alarms, panels }] = await Promise.all([
    live(
      () => Promise.all([list("truths"), list("evaluations")]),
      ([truths, evaluations]) => agreementSection(view, truths, evaluations),
      signal,
    ),
    monitorSections(collection, signal),
  ]);
  return h("div.stack", {}, alarms, agreement, panels);
}

export async function evaluate(collection, truth, signal) {
  await call("POST", within(collection, "evaluations"), { body: { truth }, signal });
  go(link("quality", collection, { truth }));
}

async function agreementSection(view, truths, evaluations) {
  const { collection, params, signal, outcome, training } = view;
  const names = truths.map(({ name }) => name);
  const name =
    params.get("truth") ?? names.find((name) => name === evaluations.at(-1)?.truth) ?? names[0];
  if (!name) return [training, noTruth(collection)];
  const truth = truths.find((each) => each.name === name);
  if (!truth) {
    const others = linkButton("See what there is", link("quality", collection), "primary");
    return empty(`There is no ground truth named “${name}”`, "It may have been deleted.", others);
  }
  params.set("truth", name); // so that someone else's evaluation does not switch the page

  const choose = (truth) => go(link("quality", collection, { truth }));
  return [
    h(
      "div",
      {},
      heading(
        "Agreement with judgements",
        field("Ground truth", select(names, name, choose)),
        action("Evaluate", outcome, () => evaluate(collection, name, signal), "primary"),
        trainButton(collection, name, outcome),
        linkButton("Add a ground truth", link("quality", collection, { add: 1 })),
      ),
      aboutTruth(collection, truth, outcome),
    ),
    outcome,
    truth.outdated && notice(`“${name}” is out of date: save it again from its experiment.`, "bad"),
    training,
    await scores(view, truth, evaluations),
  ];
}

async function scores({ collection, params, signal }, truth, evaluations) {
  // Earlier evaluations were against other judgements that had this name.
  const history = evaluations.filter(
    (each) => each.truth === truth.name && new Date(each.created) >= new Date(truth.created),
  );
  const wanted = params.get("evaluation");
  const shown = wanted ? history.find(({ name }) => name === wanted) : history.at(-1);
  if (!shown && wanted) {
    const latest = linkButton("See the latest", link("quality", collection, { truth: truth.name }));
    return empty(
      "That evaluation is not of this ground truth",
      "The truth may have been replaced.",
      latest,
    );
  }
  if (!shown)
    return empty(
      "Not evaluated yet",
      `Press Evaluate to score every feature against “${truth.name}”.`,
    );
  const evaluation = await call("GET", within(collection, "evaluations", shown.name), { signal });
  return [
    leaderboard(evaluation),
    queryComparison(collection, evaluation, truth.form),
    history.length > 1 && evaluationHistory(collection, history, shown.name),
  ];
}

function aboutTruth(collection, truth, outcome) {
  const path = within(collection, "truths", truth.name);
  const remove = async () => {
    const loss = "Its judgements are deleted for good, and any monitor that uses it will fire.";
    await warn(`Delete the ground truth ${truth.name}?`, loss, "Delete");
    await call("DELETE", path);
    go(link("quality", collection));
  };
  const facts = [
    truth.form,
    count(truth.texture_count, "texture"),
    truth.trial_count > 0 && count(truth.trial_count, "answer"),
    truth.participant_count > 0 && count(truth.participant_count, "participant"),
    truth.skipped_count > 0 && `${count(truth.skipped_count, "unknown id")} left out`,
  ];
  return h(
    "div.row.facts",
    {},
    h("span.muted", {}, facts.filter(Boolean).join(" · ")),
    downloader("Download it", outcome, `${path}/file`, {}, "quiet"),
    action("Delete it", outcome, remove, "quiet"),
  );
}

function noTruth(collection) {
  const collect = linkButton("Collect judgements", link("judge", collection), "primary");
  const advice =
    "Quality is agreement with what people say looks alike. Ask them, or bring judgements that you have.";
  return [empty("No ground truth yet", advice, collect), truthAdder(collection)];
}
