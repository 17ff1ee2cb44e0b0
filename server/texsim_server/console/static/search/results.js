// The nearest textures: one grid, or two side by side.

import { button, empty } from "../controls.js";
import { h } from "../dom.js";
import { unknownKeys } from "../filters/panel.js";
import { rankerLabel } from "../rankers.js";
import { grid, tile } from "../tiles.js";
import { exampleButtons } from "./examples.js";

const MAX_HITS = 1000;

export async function results(search, signal) {
  const weightings = [search.weights, ...(search.versus ? [new Map([[search.versus, 1]])] : [])];
  const answers = await Promise.all(weightings.map((weights) => search.run(weights, signal)));
  const [{ hits, unknown_keys }, rival] = answers;
  if (!hits.length) return [unknownKeys(unknown_keys), nothingFound(search)];

  const rivalIds = new Set(rival?.hits.map(({ id }) => id));
  const shared = new Set(hits.map(({ id }) => id).filter((id) => rivalIds.has(id)));
  const more = () => search.change({ n: Math.min(2 * search.n, MAX_HITS) });
  return [
    unknownKeys(unknown_keys),
    h(
      "div.columns",
      {},
      answers.map((answer, place) => column(search, weightings[place], answer, shared)),
    ),
    h(
      "div.row.footer",
      {},
      rival &&
        h(
          "span.muted",
          {},
          `${shared.size} of ${hits.length} are in both lists, and are outlined.`,
        ),
      hits.length === search.n && search.n < MAX_HITS && button("Show more", more),
    ),
  ];
}

function column(search, weights, { hits, exact }, shared) {
  const options = search.options();
  const tiles = hits.map(({ id, distance }) => {
    const [note, marked] = [distance.toPrecision(3), shared.has(id) && "in both lists"];
    const hit = tile(search.collection, id, { note, marked, options });
    return h("div.cell", {}, hit, exampleButtons(search, id));
  });
  const title = h("h2", {}, `Nearest by ${rankerLabel(weights).toLowerCase()}`);
  const about = exact
    ? "Smaller distances are more alike"
    : "Approximate: a near texture may be missed";
  return h("div", {}, h("div.heading", {}, title, h("span.hint", {}, about)), grid(tiles));
}

function nothingFound(search) {
  if (!search.where.length) return empty("Nothing to compare it with", "Upload more textures.");
  const clear = button("Clear the filters", () => search.change({ where: [] }));
  return empty("No texture passes the filters", "Take one away, or clear them all.", clear);
}
