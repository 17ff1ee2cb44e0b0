// Changing and deleting stored textures, by id, so that just those the user chose are touched.

import { ApiError, call, within } from "../api.js";
import { field, notice, select } from "../controls.js";
import { ask, warn } from "../dialogs.js";
import { h } from "../dom.js";
import { forgetThumbnails, thumbnail } from "../thumbnails.js";
import { count } from "../wording.js";

const BATCH = 1000;
const PICTURED = 12;
const NOT_BLANK = { required: true, pattern: ".*\\S.*", title: "More than spaces" };
const WAYS_TO_TAG = [
  ["add", "Add the value to any that is there"],
  ["set", "Replace the key's values"],
  ["remove", "Remove the key"],
];

/** Tells the header, and any listing on show, to count again. */
export function announceChange() {
  dispatchEvent(new Event("textureschange"));
}

/** `caution` is anything more that the user should know first. */
export async function deleteTextures(collection, ids, caution) {
  const pictures = h(
    "div.tiles.small",
    {},
    ids.slice(0, PICTURED).map((id) => thumbnail(collection, id)),
  );
  const rest =
    ids.length > PICTURED && h("p.hint", {}, `and ${count(ids.length - PICTURED, "other")}`);
  const title = `Delete ${ids.length === 1 ? `“${ids[0]}”` : count(ids.length, "texture")}?`;
  const content = [caution && notice(caution, "bad"), pictures, rest];
  await warn(title, "Images and metadata are deleted for good.", "Delete", content);
  forgetThumbnails();
  await inBatches(ids, async (ids) => {
    const { results } = await call("POST", within(collection, "textures", "delete"), {
      body: { ids },
    });
    return results.filter(({ error }) => error?.code !== "NOT_FOUND");
  });
}

export async function tagTextures(collection, ids) {
  const valueInput = h("input", { name: "value", ...NOT_BLANK });
  const onchange = (way) => (valueInput.disabled = way === "remove");
  const fields = [
    field("Key", h("input", { name: "key", ...NOT_BLANK })),
    field("Value", valueInput),
    field("How", select(WAYS_TO_TAG, "add", onchange, { name: "way" })),
  ];
  const entered = await ask(`Tag ${count(ids.length, "texture")}`, fields, "Tag");
  const [way, key, value] = ["way", "key", "value"].map((name) => entered.get(name)?.trim());

  function updateOf({ id, metadata }) {
    if (way === "remove") return { id, remove: [key] };
    const had = way === "add" && Object.hasOwn(metadata, key) ? metadata[key] : value;
    const values = had === value ? value : [...new Set([had, value].flat())];
    return { id, metadata: { [key]: values } };
  }
  await inBatches(ids, async (ids) => {
    const body = { collection: collection.name, ids };
    const { textures } = await call("POST", "BatchGetTextures", { body });
    return sendUpdates(collection, textures.map(updateOf));
  });
}

export async function updateTexture(collection, update) {
  const [{ error }] = await sendUpdates(collection, [update]);
  if (error) throw new ApiError(error);
}

async function sendUpdates(collection, updates) {
  const path = within(collection, "textures", "update");
  return (await call("POST", path, { body: { updates } })).results;
}

/** `send(ids)` gives a result for each. */
async function inBatches(ids, send) {
  const failures = [];
  try {
    for (let start = 0; start < ids.length; start += BATCH) {
      const results = await send(ids.slice(start, start + BATCH));
      failures.push(...results.filter(({ error }) => error));
    }
  } finally {
    announceChange();
  }
  if (!failures.length) return;
  const [{ id, error }] = failures;
  throw new Error(`${failures.length} of ${ids.length} failed, such as “${id}”: ${error.message}`);
}
