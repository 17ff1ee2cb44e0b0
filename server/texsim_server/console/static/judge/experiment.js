// One experiment, as its owner sees it: who has answered, and what to do with the answers.

import { askingToReplace, call, within } from "../api.js";
import { action, field, form, heading, NAME, table } from "../controls.js";
import { fill, h } from "../dom.js";
import { go, link } from "../links.js";
import { trainer } from "../quality/training.js";
import { count } from "../wording.js";
import { nameForm } from "./sitting.js";

export const KINDS = {
  grouping: {
    title: "Free grouping",
    about:
      "Each person sorts the same textures into as many groups as they like. It judges every pair, so it is the quicker way to a truth.",
    counted: "Finished groupings count.",
  },
  "pair-of-pairs": {
    title: "Pair of pairs",
    about:
      "Each person sees two pairs at a time, and picks the more alike. It is simple to do, and grades fine differences.",
    counted: "Every answered trial counts.",
  },
};

export async function experimentPage({ collection, params, signal }) {
  const path = within(collection, "experiments", params.get("experiment"));
  const experiment = await call("GET", path, { signal });
  const { name, kind, ids, total } = experiment;
  const outcome = h("div.outcome", {});
  const remove = async () => {
    if (!confirm(`Delete “${name}” and every answer to it? Saved ground truths stay.`)) return;
    await call("DELETE", path);
    go(link("judge", collection));
  };
  const size = [count(ids.length, "texture"), kind === "pair-of-pairs" && count(total, "trial")];
  const invitation = h(
    "a",
    { href: `${link("judge", collection, { experiment: name })}&participant=` },
    "this link",
  );
  return h(
    "div.stack.narrow",
    {},
    h(
      "div",
      {},
      heading(name, action("Delete", outcome, remove, "quiet")),
      h("p.muted", {}, [KINDS[kind].title, ...size].filter(Boolean).join(" · ")),
    ),
    outcome,
    h(
      "section.card",
      {},
      h("h2", {}, "1. Take part"),
      h("p.muted", {}, "Enter a name to start or to carry on, or send people ", invitation, "."),
      nameForm(collection, name),
      participants(collection, experiment, path, outcome),
    ),
    truthSaver(collection, experiment, path, signal),
  );
}

function participants(collection, { name, total, participants }, path, outcome) {
  const rows = participants.map(({ participant, done, finished }) => {
    const remove = async () => {
      if (!confirm(`Delete the answers of ${participant}?`)) return;
      await call("DELETE", `${path}/sitting`, { query: { participant } });
      go();
    };
    return [
      h("a", { href: link("judge", collection, { experiment: name, participant }) }, participant),
      finished ? h("span.badge.good", {}, "finished") : `${done} of ${total}`,
      action("Remove", outcome, remove, "quiet"),
    ];
  });
  return rows.length > 0 && table(["Participant", "Progress", ""], rows);
}

function truthSaver(collection, { name, kind }, path, signal) {
  const next = h("div.stack", {});
  const save = async (entered) => {
    const truth = await askingToReplace((replace) =>
      call("POST", `${path}/truth`, { body: { ...entered, replace } }),
    );
    const training = h("div.outcome", {});
    const evaluate = async () => {
      await call("POST", within(collection, "evaluations"), {
        body: { truth: truth.name },
        signal,
      });
      go(link("quality", collection, { truth: truth.name }));
    };
    fill(
      next,
      h(
        "p.notice.good",
        { role: "status" },
        `Saved “${truth.name}”, which judges ${count(truth.texture_count, "texture")}.`,
      ),
      h(
        "div.row",
        {},
        action("Evaluate", training, evaluate),
        trainer(collection, truth.name, training, signal),
      ),
      training,
    );
  };
  return h(
    "section.card",
    {},
    h("h2", {}, "2. Use the answers"),
    h("p.muted", {}, `${KINDS[kind].counted} Save them as a ground truth, then evaluate or train.`),
    form(
      "Save as ground truth",
      field("Name of the truth", h("input", { name: "name", value: name, ...NAME })),
      save,
    ),
    next,
  );
}
