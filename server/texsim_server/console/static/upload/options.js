// What goes with the next files: a prefix for their ids, metadata, and a catalogue.

import { action, field } from "../controls.js";
import { h } from "../dom.js";
import { metadataEditor } from "../library/metadata.js";
import { applyCatalogue } from "./catalogue.js";

/** `read()` gives {prefix, metadata, catalogue}. */
export function uploadOptions(collection) {
  const editor = metadataEditor();
  const prefix = h("input", { placeholder: "such as wood/" });
  const table = h("input", { type: "file" });
  const lists = h("input", { placeholder: "such as tags, rooms" });
  const outcome = h("div.outcome", {});

  function catalogue() {
    const listColumns = lists.value.split(",").map((name) => name.trim());
    return table.files[0] && { file: table.files[0], listColumns };
  }

  function applyNow() {
    if (!catalogue()) throw new Error("Choose a catalogue first.");
    return applyCatalogue(collection, catalogue());
  }

  const element = h(
    "section.card",
    { "aria-label": "With the next files" },
    h("h2", {}, "With the next files, if you like"),
    h(
      "div.columns",
      {},
      h(
        "div.stack",
        {},
        field("Start each id with", prefix),
        h("div.field", {}, h("span", {}, "Metadata for each"), editor.element),
      ),
      h(
        "div.stack",
        {},
        field("Catalogue: CSV, xlsx or JSON, with a row for each texture", table),
        field("Its columns that hold lists", lists),
        collection && h("div.row", {}, action("Apply to the stored textures", outcome, applyNow)),
      ),
    ),
    outcome,
  );
  const read = () => ({
    prefix: prefix.value.trim(),
    metadata: editor.changes().metadata,
    catalogue: catalogue(),
  });
  return { element, read };
}
