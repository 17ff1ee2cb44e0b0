// Judge: the experiments, one experiment, or one participant's sitting.

import { call, within } from "../api.js";
import { field, form, heading, NAME, table } from "../controls.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { answersPage } from "./answers.js";
import { experimentPage, KINDS } from "./experiment.js";

export async function judgePage(view) {
  const { collection, params, signal } = view;
  if (params.has("experiment"))
    return params.has("participant") ? answersPage(view) : experimentPage(view);

  const experiments = await call("GET", within(collection, "experiments"), { signal });
  const rows = experiments.map(({ name, kind, participants }) => [
    h("a", { href: link("judge", collection, { experiment: name }) }, name),
    KINDS[kind].title,
    participants.length
      ? `${participants.filter(({ finished }) => finished).length} of ${participants.length}`
      : "nobody yet",
  ]);
  const taken = experiments.map(({ name }) => name);
  return h(
    "div.stack.narrow",
    {},
    h(
      "div",
      {},
      heading("Collect judgements"),
      h(
        "p.muted",
        {},
        "Ask people what looks alike. Their answers become a ground truth, to evaluate features against and to train on.",
      ),
    ),
    rows.length > 0 && h("section.card", {}, table(["Experiment", "Kind", "Finished"], rows)),
    h(
      "div.columns",
      {},
      Object.keys(KINDS).map((kind) => designer(collection, kind, taken)),
    ),
  );
}

function designer(collection, kind, taken) {
  const { title, about } = KINDS[kind];
  let number = 1;
  while (taken.includes(`${kind}-${number}`)) number += 1;
  const amount = (name, value, min, max) =>
    h("input", { type: "number", required: true, name, value, min, max });
  const fields = [
    field("Name", h("input", { name: "name", value: `${kind}-${number}`, ...NAME })),
    field("Textures", amount("texture_count", Math.min(48, collection.texture_count), 4, 1000)),
    kind === "pair-of-pairs" && field("Trials", amount("trial_count", 100, 1, 5000)),
  ];
  const create = async (entered) => {
    const { name } = await call("POST", within(collection, "experiments"), {
      body: { ...entered, kind },
    });
    go(link("judge", collection, { experiment: name }));
  };
  return h(
    "section.card.designer",
    { "aria-label": title },
    h("h2", {}, title),
    h("p.muted", {}, about),
    form("Create", fields, create),
  );
}
