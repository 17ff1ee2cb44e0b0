// Keeping near relatives from filling the page.

import { field, select } from "../controls.js";
import { h } from "../dom.js";

export function shapingPanel(search, keys) {
  const names = new Set([...keys.map(({ key }) => key), search.groupBy].filter(Boolean));
  const groups = select([["", "texture"], ...names], search.groupBy, (groupBy) =>
    search.change({ groupBy }),
  );
  const onchange = () => search.change({ diversity: variety.valueAsNumber });
  const variety = h("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.1,
    value: search.diversity,
    onchange,
  });
  return h(
    "section",
    {},
    names.size > 0 && field("One hit for each", groups),
    field("Variety", variety),
  );
}
