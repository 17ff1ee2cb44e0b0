// One metadata key as a filter: its values with their counts, or a range of numbers.

import { call, within } from "../api.js";
import { button, checkbox, show } from "../controls.js";
import { h } from "../dom.js";
import { condition, parseCondition } from "./conditions.js";

const [FEW_VALUES, MANY_VALUES] = [8, 1000];

/** `summary` is the key's entry in the API's list of keys. */
export function facet(view, summary, isOpen, signal) {
  const { key, count, number_count, value_count } = summary;
  const isRange = number_count > count / 2 && value_count > 2;
  const details = h("details.facet", { open: isOpen }, h("summary", {}, key));
  details.append(isRange ? range(view, summary) : valueList(view, key, details, signal));
  return details;
}

function range(view, { key, minimum, maximum }) {
  const bound = (relation, label, placeholder) => {
    const isOwn = (other) => other.key === key && other.relation === relation;
    const onchange = () => view.refine(input.value && condition(key, relation, input.value), isOwn);
    const attributes = { type: "number", step: "any", "aria-label": `${key} ${label}` };
    const input = h("input", { ...attributes, placeholder, onchange });
    view.watch(() => (input.value = view.where.map(parseCondition).find(isOwn)?.value ?? ""));
    return input;
  };
  return h("div.range", {}, bound(">=", "from", minimum), "to", bound("<=", "to", maximum));
}

function valueList(view, key, details, signal) {
  const list = h("div.values", {});
  const isOwn = (other) => other.key === key && other.relation === "=";
  let size = FEW_VALUES;

  function box(value, count, checked) {
    const isThis = (other) => isOwn(other) && other.value === value;
    const onchange = ({ target }) =>
      view.refine(target.checked && condition(key, "=", value), isThis);
    const label = [h("bdi", {}, value), h("span.note", {}, count?.toLocaleString("en"))];
    return checkbox(label, { checked, onchange, "aria-label": `${key} ${value}` });
  }

  async function boxes() {
    // Values of one key are alternatives, so ticking one must not hide the others.
    const where = view.conditions().filter((text) => !isOwn(parseCondition(text)));
    const query = { key, where, page_size: size };
    const page = await call("GET", within(view.collection, "values"), { query, signal });
    const counts = new Map(page.values.map(({ value, count }) => [value, count]));
    const ticked = view.where
      .map(parseCondition)
      .filter(isOwn)
      .map(({ value }) => value);
    const values = [...new Set([...counts.keys(), ...ticked])];
    const more = () => {
      size = MANY_VALUES;
      refresh();
    };
    return [
      values.map((value) => box(value, counts.get(value), ticked.includes(value))),
      page.next_page_token && size === FEW_VALUES && button("More", more, "quiet"),
    ];
  }

  const refresh = () => details.open && show(list, boxes);
  details.addEventListener("toggle", refresh);
  view.addEventListener("change", refresh);
  return list;
}
