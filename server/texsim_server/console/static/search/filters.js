// Filtering by metadata. A filter is "key=value" or "key!=value".

import { form, select } from "../controls.js";
import { fill, h } from "../dom.js";

/** `suggest(hits)` offers the metadata of these hits as completions. */
export function filterPanel(search) {
  const seen = new Map();
  const [keys, values] = ["keys", "values"].map((id) => h("datalist", { id }));
  const offer = (list, texts) =>
    fill(
      list,
      [...texts].map((value) => h("option", { value })),
    );
  const oninput = () => offer(values, seen.get(key.value) ?? []);
  const input = (label, attributes) =>
    h("input", { placeholder: label, "aria-label": label, required: true, ...attributes });
  const key = input("Key", { name: "key", list: "keys", oninput });
  const value = input("Value", { name: "value", list: "values" });
  const relation = select(
    [
      ["=", "is"],
      ["!=", "is not"],
    ],
    "=",
    null,
    { name: "relation", "aria-label": "Relation" },
  );

  const add = (entered) => {
    const filter = entered.key.trim() + entered.relation + entered.value.trim();
    search.change({ where: [...new Set([...search.where, filter])] });
    value.value = "";
  };
  const chips = h("div.row", {});
  const update = () =>
    fill(
      chips,
      search.where.map((filter) => chip(search, filter)),
    );
  search.addEventListener("change", update);
  update();

  function suggest(hits) {
    for (const [name, text] of hits.flatMap((hit) => Object.entries(hit.metadata))) {
      seen.set(name, (seen.get(name) ?? new Set()).add(text));
    }
    offer(keys, seen.keys());
  }
  const fields = form("Filter", [key, relation, value], add);
  return {
    element: h("section.filters", {}, h("h2", {}, "Metadata"), fields, chips, keys, values),
    suggest,
  };
}

function chip(search, filter) {
  const onclick = () => search.change({ where: search.where.filter((each) => each !== filter) });
  const text = filter.replace(/!?=/, (relation) => (relation === "=" ? " is " : " is not "));
  return h(
    "button.chip.on",
    { type: "button", "aria-label": `Remove the filter: ${text}`, onclick },
    text,
    " ×",
  );
}
