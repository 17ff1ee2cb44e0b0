// Groups of copies, from which to choose what to delete.

import { call, within } from "../api.js";
import { button, empty, heading, show } from "../controls.js";
import { fill, h } from "../dom.js";
import { link } from "../links.js";
import { grid } from "../tiles.js";
import { count, fileSize } from "../wording.js";
import { Selection } from "./selection.js";

export async function duplicatesPage({ collection, signal }) {
  const selection = new Selection(collection);
  selection.keepFor(link("duplicates", collection));
  const found = h("div.stack", {});
  const refresh = () => show(found, () => groups(collection, selection, signal));
  addEventListener("textureschange", refresh, { signal });
  const patience = h("span.muted", {}, "Comparing. The first time, every image is read.");
  fill(found, h("div.row.progress", {}, h("progress", { "aria-label": "Progress" }), patience));
  refresh();
  return [heading("Duplicates"), h("div.stack", {}, found, selection.bar)];
}

async function groups(collection, selection, signal) {
  const { groups, compared, skipped } = await call("GET", within(collection, "duplicates"), {
    signal,
  });
  // A ticked texture whose twin has been deleted is the only copy.
  selection.limitTo(groups.flatMap(({ textures }) => textures.map(({ id }) => id)));
  selection.cautionFor = (ids) => lastCopiesCaution(groups, new Set(ids));
  const unread = skipped ? ` ${count(skipped, "other")} had no image to compare.` : "";
  const extent = `among ${count(compared, "texture")}.${unread}`;
  if (!groups.length) return empty("No duplicates", `There are no copies ${extent}`);

  const lesser = groups.flatMap(({ textures }) => textures.slice(1).map(({ id }) => id));
  const summary = `${count(groups.length, "group")} of copies ${extent} The largest copy comes first.`;
  const selectLesser = button("Select all but the first of each", () =>
    selection.set(lesser, true),
  );
  const groupCard = ({ textures }) =>
    h(
      "section.card.copies",
      {},
      grid(textures.map((copy) => selection.tile(copy.id, noteOn(copy)))),
    );
  return [
    h("div.heading", {}, h("p.muted", {}, summary), selectLesser),
    h("div.columns", {}, groups.map(groupCard)),
  ];
}

function lastCopiesCaution(groups, ticked) {
  const emptied = groups.filter(({ textures }) => textures.every(({ id }) => ticked.has(id)));
  if (!emptied.length) return null;
  const example = emptied[0].textures[0].id;
  return `No copy would be left of ${count(emptied.length, "image")}, such as “${example}”.`;
}

function noteOn({ width, height, byte_count, identical }) {
  return identical ? "the same file" : `${width} × ${height}, ${fileSize(byte_count)}`;
}
