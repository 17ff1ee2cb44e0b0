// The query's picture, name and metadata.

import { call, within } from "../api.js";
import { button, linkButton, show } from "../controls.js";
import { h } from "../dom.js";
import { condition } from "../filters/conditions.js";
import { entriesOf } from "../library/metadata.js";
import { link } from "../links.js";
import { imageOf } from "../thumbnails.js";
import { regionPicker } from "./region.js";

export function queryPanel(search, picker, signal) {
  const { collection, id } = search;
  const picture = h("div.picture", {});
  const metadata = h("div.row", {});
  const hint = h("p.hint.for-mouse", {}, "Drag on the image to search with part of it.");
  const whole = button("Use the whole image", () => search.change({ region: null }), "chip");
  // A finger on the image scrolls the page, unless this is pressed.
  const onclick = () => (byFinger.ariaPressed = byFinger.ariaPressed !== "true");
  const byFinger = h("button.chip.for-fingers", { onclick }, "Draw a region");
  search.watch(() => {
    whole.hidden = !search.region;
    hint.hidden = !whole.hidden;
    byFinger.ariaPressed = false;
  });

  // If either of these fails, the results say why.
  show(picture, async () => {
    const blob = await search.preview(signal).catch(() => null);
    if (!blob) return h("small", {}, "no image");
    return regionPicker(
      search,
      await imageOf(blob, "The query"),
      () => byFinger.ariaPressed === "true",
    );
  });
  if (id) show(metadata, () => metadataChips(search, signal).catch(() => null));
  const about = [
    h("h1", {}, h("bdi", {}, id ?? search.file.name)),
    h("div.row", {}, picker, id && linkButton("Details", link("texture", collection, { id }))),
    hint,
    h("div.row", {}, byFinger, whole),
  ];
  return h(
    "section.query",
    { "aria-label": "Query" },
    picture,
    h("div.about", {}, about),
    metadata,
  );
}

async function metadataChips(search, signal) {
  const query = { id: search.id };
  const { metadata } = await call("GET", within(search.collection, "texture"), { query, signal });
  return entriesOf(metadata).map(([key, value]) => {
    const onclick = () => search.refine(condition(key, "=", value));
    return h(
      "button.chip",
      { title: "Show only these", onclick },
      h("span.muted", {}, key),
      " ",
      value,
    );
  });
}
