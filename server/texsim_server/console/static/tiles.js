// Grids of textures, which the arrow keys move about in.

import { field } from "./controls.js";
import { h, setStyle } from "./dom.js";
import { link } from "./links.js";
import { thumbnail } from "./thumbnails.js";

const [NAME_START, NAME_END] = [12, 36];

/** A link to `href`, or to the search for this texture with these other `options`. */
export function tile(collection, id, { note, marked, options, href } = {}) {
  href ??= link("search", collection, { id, ...options });
  return h(
    marked ? "a.tile.marked" : "a.tile",
    { href, title: id, "aria-label": [id, note, marked].filter(Boolean).join(", ") },
    thumbnail(collection, id),
    h("span.caption", {}, h("bdi", {}, nameOf(id)), note && h("span.note", {}, note)),
  );
}

/** Names in a library mostly differ near their end. So they wrap, and lose only their middle. */
function nameOf(id) {
  const letters = [...id];
  if (letters.length > NAME_START + NAME_END) {
    letters.splice(NAME_START, letters.length - NAME_START - NAME_END, "…");
  }
  return letters
    .join("")
    .split(/(?<=[/_])/)
    .map((part) => [part, h("wbr", {})]);
}

export function grid(tiles, kind = "roomy") {
  return h(`div.tiles.${kind}`, { onkeydown: moveFocus }, tiles);
}

function moveFocus(event) {
  const tiles = [...event.currentTarget.querySelectorAll(".tile")];
  const cells = [...event.currentTarget.children];
  const byColumn = getComputedStyle(event.currentTarget).gridAutoFlow === "column";
  const edge = byColumn ? "offsetLeft" : "offsetTop";
  const line = cells.filter((each) => each[edge] === cells[0][edge]).length;
  const [across, down] = byColumn ? [line, 1] : [1, line];
  const step = { ArrowLeft: -across, ArrowRight: across, ArrowUp: -down, ArrowDown: down }[
    event.key
  ];
  const next = tiles[tiles.indexOf(event.target) + step];
  if (!next || !tiles.includes(event.target) || event.altKey || event.metaKey) return;
  event.preventDefault();
  next.focus();
}

/** A slider that enlarges the grids in `area`. */
export function zoomSlider(area) {
  const oninput = (event) => setStyle(area, { "--zoom": event.target.value });
  const value = area.style.getPropertyValue("--zoom") || 1;
  return field(
    "Zoom",
    h("input.zoom", { type: "range", min: 1, max: 4, step: 0.25, value, oninput }),
  );
}
