// Grids of textures, which the arrow keys move about in.

import { field } from "./controls.js";
import { h, setStyle } from "./dom.js";
import { link } from "./links.js";
import { thumbnail } from "./thumbnails.js";

/** A link to the search for this texture. `options` are the search's other parameters. */
export function tile(collection, id, { note, marked, options } = {}) {
  const href = link("search", collection, { id, ...options });
  return h(
    marked ? "a.tile.marked" : "a.tile",
    { href, title: id, "aria-label": [id, note, marked].filter(Boolean).join(", ") },
    thumbnail(collection, id),
    h("span.caption", {}, h("bdi", {}, id), note && h("span.note", {}, note)),
  );
}

export function grid(tiles, kind = "roomy") {
  return h(`div.tiles.${kind}`, { onkeydown: moveFocus }, tiles);
}

function moveFocus(event) {
  const tiles = [...event.currentTarget.children];
  const columns = tiles.filter((each) => each.offsetTop === tiles[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const next = tiles[tiles.indexOf(event.target) + step];
  if (!next || event.altKey || event.metaKey) return;
  event.preventDefault();
  next.focus();
}

/** A slider that enlarges the grids in `area`. */
export function zoomSlider(area) {
  const oninput = (event) => setStyle(area, { "--zoom": event.target.value });
  const value = area.style.getPropertyValue("--zoom") || 1;
  return field("Zoom", h("input", { type: "range", min: 1, max: 4, step: 0.25, value, oninput }));
}
