// One experiment, as its owner sees it: who has answered, and what to do with the answers.

import { askingToReplace, call, within } from "../api.js";
import { action, button, field, form, heading, NAME, show, table } from "../controls.js";
import { fill, h } from "../dom.js";
import { go, link } from "../links.js";
import { trainer } from "../quality/training.js";
import { count } from "../wording.js";
import { tokenLink } from "./sitting.js";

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
  const { name, kind, ids, total, missing_count } = experiment;
  const outcome = h("div.outcome", {});
  const remove = async () => {
    if (!confirm(`Delete “${name}” and every answer to it? Saved ground truths stay.`)) return;
    await call("DELETE", path);
    go(link("judge", collection));
  };
  const size = [count(ids.length, "texture"), kind === "pair-of-pairs" && count(total, "trial")];
  const invitation = h("div.outcome", {});
  const invite = async (renew) => {
    const { token } = await call("POST", `${path}/invitation`, { query: { renew }, signal });
    return tokenLink("Invitation", token);
  };
  const renew = () =>
    confirm("The present invitation will stop working. Those who have joined can carry on.") &&
    show(invitation, () => invite(true));
  show(invitation, () => invite(false));
  const missing = `${count(missing_count, "texture")} deleted or replaced. Answers about them are left out.`;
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
    missing_count > 0 && h("p.notice.bad", {}, missing),
    h(
      "section.card",
      {},
      h("h2", {}, "1. Invite people"),
      h("p.muted", {}, "This link can answer the experiment, and do nothing else."),
      invitation,
      h("div.row", {}, button("Replace the invitation", renew, "quiet")),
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

function truthSaver(collection, { name, kind, truths }, path, signal) {
  const notices = truths
    .filter(({ outdated }) => outdated)
    .map(({ name }) => `“${name}” is out of date: the answers have changed. Save it again.`)
    .map((text) => h("p.notice.bad", { role: "status" }, text));
  const next = h("div.stack", {}, notices);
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
  const downloading = h("div.outcome", {});
  const download = async () => {
    const href = URL.createObjectURL(await call("GET", `${path}/answers`, { signal }));
    h("a", { href, download: `${name}.csv` }).click();
    URL.revokeObjectURL(href);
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
    h("div.row", {}, action("Download the answers", downloading, download, "quiet"), downloading),
  );
}
