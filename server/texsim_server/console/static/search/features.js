// Switching, weighting, comparing and adding features.

import { call, within } from "../api.js";
import { field, form, select, show } from "../controls.js";
import { h } from "../dom.js";
import { go } from "../links.js";
import { follow } from "../operations.js";

export function featurePanel(search, signal) {
  const names = search.collection.features.map(({ name }) => name);
  const compare = select([["", "nothing"], ...names], search.versus, (versus) =>
    search.change({ versus }),
  );
  return h(
    "section",
    {},
    h("h2", {}, "Features"),
    h(
      "div.weights",
      {},
      names.map((name) => weightRow(search, name, names.length > 1)),
    ),
    names.length > 1 && field("Side by side with", compare),
    adder(search.collection, signal),
  );
}

function weightRow(search, name, hasRivals) {
  const useAlone = () => search.change({ weights: new Map([[name, 1]]) });
  const onchange = () => {
    const weights = new Map(search.weights).set(name, slider.valueAsNumber);
    if (!slider.valueAsNumber) weights.delete(name);
    search.change({ weights: weights.size ? weights : search.weights });
  };
  const label = h(
    "button.chip",
    { type: "button", title: `Use only ${name}`, onclick: useAlone },
    name,
  );
  const range = { type: "range", min: 0, max: 1, step: 0.05, disabled: !hasRivals };
  const slider = h("input", { ...range, "aria-label": `Weight of ${name}`, onchange });
  const share = h("span.note", {});

  function update() {
    const weight = search.weights.get(name) ?? 0;
    const total = [...search.weights.values()].reduce((sum, each) => sum + each);
    slider.value = weight;
    label.ariaPressed = weight > 0;
    share.textContent = weight ? `${Math.round((100 * weight) / total)}%` : "off";
  }
  search.addEventListener("change", update);
  update();
  return [label, slider, share];
}

function adder(collection, signal) {
  const slot = h("div", {});
  const ontoggle = (event) =>
    event.target.open && show(slot, () => addForm(collection, slot, signal));
  return h("details", { ontoggle }, h("summary", {}, "Add a feature"), slot);
}

async function addForm(collection, slot, signal) {
  const { features } = await call("GET", "features");
  const absent = features.filter(({ name }) =>
    collection.features.every((had) => had.name !== name),
  );
  const summary = h("p.hint", {}, absent[0]?.summary);
  const describe = (name) =>
    (summary.textContent = absent.find((each) => each.name === name).summary);
  const choice = select(
    absent.map(({ name }) => name),
    "",
    describe,
    { name: "add", "aria-label": "Feature to add" },
  );
  const add = ({ add }) =>
    show(slot, async () => {
      const started = await call("POST", within(collection, "features"), { body: { add: [add] } });
      await follow(started, slot, signal);
      go();
    });
  return [form("Add", choice, add), summary];
}
