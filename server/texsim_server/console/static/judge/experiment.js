// One experiment, as its owner sees it: who has answered, and what to do with the answers.

import { call, within } from "../api.js";
import {
  action,
  card,
  downloader,
  field,
  form,
  heading,
  NAME,
  notice,
  show,
  table,
} from "../controls.js";
import { askingToReplace, warn } from "../dialogs.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { live } from "../polling.js";
import { evaluate } from "../quality/page.js";
import { trainButton } from "../quality/training.js";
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
  const load = () => call("GET", path, { signal });
  const { name, kind, ids, total } = await load();
  const outcome = h("div.outcome", {});
  const remove = async () => {
    await warn(
      `Delete “${name}”?`,
      "Every answer goes with it. Saved ground truths stay.",
      "Delete",
    );
    await call("DELETE", path);
    go(link("judge", collection));
  };
  const size = [count(ids.length, "texture"), kind === "pair-of-pairs" && count(total, "trial")];
  const truths = h("div.stack", {});
  const draw = (experiment) => {
    show(truths, () => experiment.truths.map((truth) => savedTruth(collection, truth, signal)));
    return participants(collection, experiment, path, outcome);
  };
  const progress = await live(load, draw, signal);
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
    card(
      "1. Invite people",
      "This link can answer the experiment, and do nothing else.",
      invitation(path, signal),
      progress,
    ),
    card(
      "2. Use the answers",
      `${KINDS[kind].counted} Save them as a ground truth, then evaluate or train.`,
      answerTools(name, path),
      truths,
    ),
  );
}

function invitation(path, signal) {
  const [address, outcome] = [h("div.outcome", {}), h("div.outcome", {})];
  const invite = (renew) =>
    show(address, async () => {
      const { token } = await call("POST", `${path}/invitation`, { query: { renew }, signal });
      return tokenLink("Invitation", token);
    });
  const renew = async () => {
    const effect = "The present one will stop working. Those who have joined can carry on.";
    await warn("Replace the invitation?", effect, "Replace");
    await invite(true);
  };
  invite(false);
  return [
    address,
    h("div.row", {}, action("Replace the invitation", outcome, renew, "quiet"), outcome),
  ];
}

function participants(collection, { name, total, participants, missing_count }, path, outcome) {
  const rows = participants.map(({ participant, done, finished }) => {
    const remove = async () => {
      await warn(
        `Remove ${participant}?`,
        "Their answers are deleted, and their link stops working.",
        "Remove",
      );
      await call("DELETE", `${path}/sitting`, { query: { participant } });
      go();
    };
    return [
      h("a", { href: link("judge", collection, { experiment: name, participant }) }, participant),
      finished ? h("span.badge.good", {}, "finished") : `${done} of ${total}`,
      action("Remove", outcome, remove, "quiet"),
    ];
  });
  const missing = `${count(missing_count, "texture")} deleted or replaced. Answers about them are left out.`;
  return [
    missing_count > 0 && notice(missing, "bad"),
    rows.length > 0 && table(["Participant", "Progress", ""], rows),
  ];
}

function answerTools(name, path) {
  const save = async (entered) => {
    await askingToReplace((replace) =>
      call("POST", `${path}/truth`, { body: { ...entered, replace } }),
    );
    go();
  };
  const outcome = h("div.outcome", {});
  return [
    form(
      "Save as ground truth",
      field("Name of the truth", h("input", { name: "name", value: name, ...NAME })),
      save,
    ),
    h("div.row", {}, downloader("Download the answers", outcome, `${path}/answers`), outcome),
  ];
}

function savedTruth(collection, { name, outdated }, signal) {
  if (outdated)
    return notice(`“${name}” is out of date: the answers have changed. Save it again.`, "bad");
  const outcome = h("div.outcome", {});
  return [
    notice(`Saved as “${name}”.`, "good"),
    h(
      "div.row",
      {},
      action("Evaluate", outcome, () => evaluate(collection, name, signal)),
      trainButton(collection, name, outcome),
      outcome,
    ),
  ];
}
