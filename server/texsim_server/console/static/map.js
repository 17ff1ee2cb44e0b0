// A collection as a mosaic in which alike textures adjoin.

import { call, within } from "./api.js";
import { field, heading, select } from "./controls.js";
import { h, setStyle } from "./dom.js";
import { go, link } from "./links.js";
import { firstChoices, parseRanker, rankerIn, rankerLabel, rankerText } from "./rankers.js";
import { absentFeatures } from "./search/features.js";
import { grid, tile, zoomSlider } from "./tiles.js";
import { count } from "./wording.js";

export async function mapPage({ collection, params, signal }) {
  const { weights, absent } = rankerIn(params, collection);
  const query = { feature: rankerText(weights), around: params.get("around") };
  const { columns, ids } = await call("GET", within(collection, "map"), { query, signal });

  const options = { feature: query.feature };
  const mosaic = grid(
    ids.map((id) => tile(collection, id, { options, marked: id === query.around && "the query" })),
    "mosaic",
  );
  setStyle(mosaic, { "--columns": columns, "--rows": Math.ceil(ids.length / columns) });
  const names = collection.features.map(({ name }) => name);
  const rankers = [...new Set([...firstChoices(collection), query.feature, ...names])];
  const choices = rankers.map((text) => [text, rankerLabel(parseRanker(text))]);
  const switchTo = (feature) => go(link("map", collection, { ...query, feature }));
  return [
    absentFeatures(collection, absent),
    heading(
      "Map",
      field("Arranged by", select(choices, query.feature, switchTo)),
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
