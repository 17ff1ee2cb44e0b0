// The query's picture, name and metadata.

import { call, within } from "../api.js";
import { button, show } from "../controls.js";
import { h } from "../dom.js";
import { imageOf } from "../thumbnails.js";
import { regionPicker } from "./region.js";

export function queryPanel(search, picker, signal) {
  const picture = h("div.picture", {});
  const metadata = h("div.row", {});
  const hint = h("p.hint", {}, "Drag on the image to search with part of it.");
  const whole = button("Use the whole image", () => search.change({ region: null }), "chip");
  const update = () => {
    whole.hidden = !search.region;
    hint.hidden = !whole.hidden;
  };
  search.addEventListener("change", update);
  update();

  // If either of these fails, the results say why.
  show(picture, async () => {
    const blob = await search.preview(signal).catch(() => null);
    return blob
      ? regionPicker(search, await imageOf(blob, "The query"))
      : h("small", {}, "no image");
  });
  if (search.id) show(metadata, () => metadataChips(search, signal).catch(() => null));
  const name = h("h1", {}, h("bdi", {}, search.id ?? search.file.name));
  return h(
    "section.query",
    { "aria-label": "Query" },
    picture,
    h("div.heading", {}, name, picker),
    hint,
    whole,
    metadata,
  );
}

async function metadataChips(search, signal) {
  const query = { id: search.id };
  const { metadata } = await call("GET", within(search.collection, "texture"), { query, signal });
  return Object.entries(metadata).map(([key, value]) => {
    const onclick = () =>
      search.change({ where: [...new Set([...search.where, `${key}=${value}`])] });
    const attributes = { type: "button", title: "Show only these", onclick };
    return h("button.chip", attributes, h("span.muted", {}, key), " ", value);
  });
}
