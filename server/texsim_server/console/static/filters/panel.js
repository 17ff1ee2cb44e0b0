// Filtering by metadata: the controls, and the conditions in force.

import { call, within } from "../api.js";
import { fold, form, refill, removableChip, select } from "../controls.js";
import { h } from "../dom.js";
import { condition, conditionLabel, relations } from "./conditions.js";
import { facet } from "./facets.js";

const OPEN_FACETS = 3;
const MAX_FACETS = 30;

export async function keysOf(collection, signal) {
  return (await call("GET", within(collection, "keys"), { signal })).keys;
}

export function filterPanel(view, keys, signal) {
  if (!keys.length) return null;
  // A key with a value of its own for each texture, such as a title, makes a poor facet.
  const isShared = ({ count, value_count, number_count }) =>
    value_count < count || number_count > 0;
  const facets = keys
    .toSorted((a, b) => isShared(b) - isShared(a))
    .slice(0, MAX_FACETS)
    .map((summary, place) =>
      facet(view, summary, place < OPEN_FACETS && isShared(summary), signal),
    );
  return h(
    "section.filters",
    {},
    h("h2", {}, "Filter"),
    facets,
    fold("Another condition", conditionForm(view, keys)),
  );
}

function conditionForm(view, keys) {
  const named = (name, label) => ({ name, "aria-label": label });
  const fields = [
    select(
      keys.map(({ key }) => key),
      "",
      null,
      named("key", "Key"),
    ),
    select(relations, "=", null, named("relation", "Relation")),
    h("input", { ...named("value", "Value"), placeholder: "Value", required: true }),
  ];
  return form("Filter", fields, ({ key, relation, value }) =>
    view.refine(condition(key, relation, value.trim())),
  );
}

/** Belongs above whatever is filtered, where it cannot be missed. */
export function filterChips(view) {
  const row = h("div.row.applied", { role: "group", "aria-label": "Filters in force" });
  const chip = (text) =>
    removableChip(conditionLabel(text), () =>
      view.change({ where: view.where.filter((each) => each !== text) }),
    );
  view.watch(() =>
    refill(row, view.where.length > 0 && [h("span.muted", {}, "Only where"), view.where.map(chip)]),
  );
  return row;
}

export function unknownKeys(keys) {
  return keys.map((key) => h("p.notice", {}, `No texture has the key “${key}”.`));
}

/** Options stand beside the results, or on a narrow screen are folded above them. */
export function sideOptions(title, ...sections) {
  const narrow = matchMedia("(width < 760px)");
  const options = h("div.options", {}, sections);
  const details = h("details.side", { open: !narrow.matches }, h("summary", {}, title), options);
  narrow.onchange = () => (details.open = !narrow.matches);
  return details;
}
