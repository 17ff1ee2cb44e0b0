// One texture: its picture at full size, its metadata, and what can be done with it.

import { call, within } from "../api.js";
import {
  action,
  card,
  downloader,
  empty,
  form,
  heading,
  linkButton,
  notice,
  show,
} from "../controls.js";
import { fill, h } from "../dom.js";
import { go, link } from "../links.js";
import { imageOf } from "../thumbnails.js";
import { fileSize } from "../wording.js";
import { deleteTextures, updateTexture } from "./changes.js";
import { metadataEditor } from "./metadata.js";
import { untick } from "./selection.js";

export async function texturePage({ collection, params, signal }) {
  const query = { id: params.get("id") };
  const load = () => call("GET", within(collection, "texture"), { query, signal });
  let texture;
  try {
    texture = await load();
  } catch (error) {
    if (error.code !== "NOT_FOUND") throw error;
    const browse = linkButton("Browse the others", link("browse", collection), "primary");
    return empty(`There is no texture “${query.id}”`, "It may have been deleted.", browse);
  }

  const { id, digest, byte_count, source } = texture;
  const outcome = h("div.outcome", {});
  const remove = async () => {
    await deleteTextures(collection, [id]);
    untick(id);
    go(link("browse", collection));
  };
  const picture = h(
    "div.full",
    {},
    h("small", {}, digest ? "Loading" : "It has vectors, and no image."),
  );
  if (digest) show(picture, () => fullPicture(collection, id, signal));
  const facts = [digest && fileSize(byte_count), source && `from ${source.path}`];
  return [
    heading(
      h("bdi", {}, id),
      linkButton("Find similar", link("search", collection, { id }), "primary"),
      digest && downloader("Download", outcome, within(collection, "original"), query),
      action("Delete", outcome, remove),
    ),
    h("p.muted", {}, facts.filter(Boolean).join(" · ")),
    outcome,
    h("div.texture", {}, picture, metadataCard(collection, texture, load)),
  ];
}

async function fullPicture(collection, id, signal) {
  const query = { id, full_size: true };
  const image = await imageOf(
    await call("GET", within(collection, "preview"), { query, signal }),
    id,
  );
  const onclick = () => (toggle.ariaPressed = toggle.ariaPressed !== "true");
  const toggle = h("button.chip", { "aria-pressed": "false", onclick }, "Actual pixels");
  image.onclick = onclick;
  return [h("div.scroller", {}, image), toggle];
}

function metadataCard(collection, { id, metadata }, load) {
  let editor = metadataEditor(metadata);
  const slot = h("div.whole", {}, editor.element);
  const save = async () => {
    await updateTexture(collection, { id, ...editor.changes() });
    editor = metadataEditor((await load()).metadata);
    fill(slot, editor.element);
    return notice("Saved.", "good");
  };
  return card("Metadata", "Repeat a key to give it several values.", form("Save", slot, save));
}
