// A collection as a mosaic in which alike textures adjoin.

import { call, within } from "./api.js";
import { field, heading, select } from "./controls.js";
import { h, setStyle } from "./dom.js";
import { go, link } from "./links.js";
import { grid, tile, zoomSlider } from "./tiles.js";
import { count } from "./wording.js";

export async function mapPage({ collection, params, signal }) {
  const names = collection.features.map(({ name }) => name);
  const query = { feature: params.get("feature") ?? names[0], around: params.get("around") };
  const { columns, ids } = await call("GET", within(collection, "map"), { query, signal });

  const options = { feature: query.feature };
  const mosaic = grid(
    ids.map((id) => tile(collection, id, { options, marked: id === query.around && "the query" })),
    "mosaic",
  );
  setStyle(mosaic, { "--columns": columns });
  const switchTo = (feature) => go(link("map", collection, { ...query, feature }));
  return [
    heading(
      "Map",
      field("Arranged by", select(names, query.feature, switchTo)),
      zoomSlider(mosaic),
    ),
    h(
      "p.muted",
      {},
      extent(collection, ids, query.around),
      " Neighbours look alike. Click one to search with it.",
    ),
    h("div.scroller.map", {}, mosaic),
  ];
}

function extent(collection, ids, around) {
  const all = count(collection.texture_count, "texture");
  if (ids.length >= collection.texture_count) return `All ${all}.`;
  return around
    ? `“${around}” and its ${ids.length - 1} nearest of ${all}.`
    : `A sample of ${ids.length} of ${all}.`;
}
