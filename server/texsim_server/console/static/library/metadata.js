// Metadata as rows to edit. A key in several rows has a list of values.

import { button } from "../controls.js";
import { h } from "../dom.js";

/** [key, value] for each value, those of lists too. */
export function entriesOf(metadata) {
  return Object.entries(metadata).flatMap(([key, values]) =>
    [values].flat().map((value) => [key, value]),
  );
}

/** `changes()` gives the keys to set and to remove, so that others' edits to the rest survive. */
export function metadataEditor(stored = {}) {
  const entries = entriesOf(stored);
  const rows = h("div.entries", {}, entries.length ? entries.map(row) : row(["", ""]));
  const addRow = () => rows.appendChild(row(["", ""])).firstChild.focus();
  const before = read(rows);

  function changes() {
    const after = read(rows);
    const isChanged = ([key, value]) => JSON.stringify(value) !== JSON.stringify(before.get(key));
    return {
      metadata: Object.fromEntries([...after].filter(isChanged)),
      remove: [...before.keys()].filter((key) => !after.has(key)),
    };
  }
  return { element: h("div.whole", {}, rows, button("Add a row", addRow, "quiet")), changes };
}

function row([key, value]) {
  const labelled = (label) => ({ "aria-label": label, placeholder: label });
  const remove = () => {
    element.dispatchEvent(new Event("input", { bubbles: true }));
    element.remove();
  };
  const element = h(
    "div.entry",
    {},
    h("input", { ...labelled("Key"), value: key }),
    value.includes("\n")
      ? h("textarea", labelled("Value"), value)
      : h("input", { ...labelled("Value"), value }),
    h(
      "button.quiet",
      { type: "button", "aria-label": `Remove ${key} ${value}`, onclick: remove },
      "×",
    ),
  );
  return element;
}

function read(rows) {
  const metadata = new Map();
  for (const { children } of rows.children) {
    const [key, value] = [children[0].value.trim(), children[1].value.trim()];
    if (value && !key) throw new Error(`The value “${value}” needs a key.`);
    if (key) metadata.set(key, metadata.has(key) ? [metadata.get(key), value].flat() : value);
  }
  return metadata;
}
