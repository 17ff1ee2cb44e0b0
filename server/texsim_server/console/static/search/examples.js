// Steering a search with its own hits: more like this one, less like that.

import { refill, removableChip } from "../controls.js";
import { h } from "../dom.js";
import { thumbnail } from "../thumbnails.js";

const KINDS = [
  { kind: "like", label: "More like", sign: "+" },
  { kind: "unlike", label: "Less like", sign: "−" },
];

export function exampleButtons(search, id) {
  const buttons = KINDS.map(({ kind, label, sign }) => {
    const onclick = () => search.change({ [kind]: [...new Set([...search[kind], id])] });
    return h("button", { "aria-label": `${label} ${id}`, title: `${label} this`, onclick }, sign);
  });
  return h("div.steering", {}, buttons);
}

export function exampleChips(search) {
  return KINDS.map(({ kind, label }) => {
    const row = h("div.row.applied", { role: "group", "aria-label": label });
    const chip = (id) => {
      const remove = () => search.change({ [kind]: search[kind].filter((each) => each !== id) });
      return removableChip(id, remove, thumbnail(search.collection, id));
    };
    search.watch(() =>
      refill(row, search[kind].length > 0 && [h("span.muted", {}, label), search[kind].map(chip)]),
    );
    return row;
  });
}
