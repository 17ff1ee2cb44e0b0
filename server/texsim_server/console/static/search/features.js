// What "alike" means: overall look, pattern or colour, and behind them any mix of features.

import { call, within } from "../api.js";
import { action, field, fold, select } from "../controls.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { follow } from "../operations.js";
import { firstChoices, parseRanker, PLAIN_FEATURES, rankerLabel } from "../rankers.js";
import { confirmDefault } from "../settings.js";

export function rankerChoice(search) {
  const choices = firstChoices(search.collection).map((text) => {
    const weights = parseRanker(text);
    const title = PLAIN_FEATURES.get(text)?.about ?? `The collection's default: ${text}`;
    const onclick = () => search.change({ weights });
    const choice = h("button", { title, onclick }, rankerLabel(weights));
    search.watch(() => (choice.ariaPressed = search.ranker() === text));
    return choice;
  });
  return (
    choices.length > 1 && h("div.segments", { role: "group", "aria-label": "Alike in" }, choices)
  );
}

/** For a link that names features which the collection lacks. */
export function absentFeatures(collection, names) {
  const settings = h("a", { href: link("settings", collection) }, "Add a feature");
  const text = `This collection lacks ${names.join(" and ")}, so this page goes without. `;
  return names.length > 0 && h("p.notice", {}, text, settings);
}

export function featurePanel(search, signal) {
  const { collection } = search;
  const names = collection.features.map(({ name }) => name);
  const compare = select([["", "nothing"], ...names], search.versus, (versus) =>
    search.change({ versus }),
  );
  const details = fold(
    "Research features and mixes",
    h(
      "div.stack",
      {},
      h(
        "div.weights",
        {},
        names.map((name) => weightRow(search, name, names.length > 1)),
      ),
      names.length > 1 && field("Side by side with", compare),
      defaultSaver(search, signal),
      h("a", { href: link("settings", collection) }, "Add a feature"),
    ),
  );
  details.open = Boolean(search.versus) || !firstChoices(collection).includes(search.ranker());
  return h("section", {}, details);
}

function weightRow(search, name, hasRivals) {
  const useAlone = () => search.change({ weights: new Map([[name, 1]]) });
  const onchange = () => {
    const weights = scaled(search.weights).set(name, slider.valueAsNumber);
    if (!slider.valueAsNumber) weights.delete(name);
    search.change({ weights: weights.size ? weights : search.weights });
  };
  const label = h("button.chip", { title: `Use only ${name}`, onclick: useAlone }, name);
  const range = { type: "range", min: 0, max: 1, step: 0.05, disabled: !hasRivals };
  const slider = h("input", { ...range, "aria-label": `Weight of ${name}`, onchange });
  const share = h("span.note", {});
  search.watch(() => {
    const weight = search.weights.get(name) ?? 0;
    const total = [...search.weights.values()].reduce((sum, each) => sum + each);
    slider.value = scaled(search.weights).get(name) ?? 0;
    label.ariaPressed = weight > 0;
    share.textContent = weight ? `${Math.round((100 * weight) / total)}%` : "off";
  });
  return [label, slider, share];
}

/** The same mix with no weight over 1, which is where the sliders end. */
function scaled(weights) {
  const heaviest = Math.max(1, ...weights.values());
  return new Map(
    [...weights].map(([name, weight]) => [name, Number((weight / heaviest).toPrecision(3))]),
  );
}

function defaultSaver(search, signal) {
  const outcome = h("div.outcome", {});
  const save = async () => {
    const body = { ranker: search.ranker() };
    await confirmDefault(body.ranker);
    const started = await call("POST", within(search.collection, "features"), { body });
    await follow(started, outcome, signal);
    go();
  };
  const row = h("div.row", {}, action("Make this the default", outcome, save), outcome);
  search.watch(() => (row.hidden = search.usesDefault()));
  return row;
}
