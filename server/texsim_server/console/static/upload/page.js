// Upload, which is also what an empty server or collection shows.

import { call } from "../api.js";
import { fold, listFold, notice, show } from "../controls.js";
import { fill, h } from "../dom.js";
import { acceptFiles, dropzone, filePicker } from "../dropzone.js";
import { amendLink, link } from "../links.js";
import { newCollection } from "../settings.js";
import { count } from "../wording.js";
import { uploadBatch } from "./batch.js";
import { chosenFiles, droppedFiles, sortOut } from "./files.js";
import { uploadOptions } from "./options.js";

const FIRST_COLLECTION = "default"; // the command line's too

// Uploads go on while another page is shown, so their reports are kept, by collection.
const reports = new Map();
addEventListener("collectiondelete", ({ detail: name }) => reports.delete(name));

export async function uploadPage({ collection, signal }) {
  const suffixes = await call("GET", "formats", { signal });
  const target = collection ?? { name: FIRST_COLLECTION };
  if (!reports.has(target.name)) reports.set(target.name, h("div.stack", {}));
  let options = uploadOptions(collection);
  const optionsSlot = h("div", {}, options.element);
  const refusal = h("div.stack", {});
  const title = `Add textures to ${target.name}`;

  const take = (found) =>
    show(refusal, async () => {
      const extras = options.read();
      const files = sortOut(await found, suffixes, extras.prefix);
      if (!files.uploads.length) {
        const skipped = listFold(`Left out: ${count(files.skipped.length, "file")}`, files.skipped);
        return [notice("There are no images in that folder.", "bad"), skipped];
      }
      collection ??= await call("POST", "collections", { body: target }).catch((error) => {
        another.open = true; // where a feature that this server cannot run can be left out
        throw error;
      });
      // An empty collection shows this page under other links too, and its report must stay.
      if (!signal.aborted) amendLink(link("upload", target));
      zone.querySelector("h1").textContent = title;
      reports.get(target.name).prepend(uploadBatch(target, files, extras));
      // The report pushes them out of view, where they must not apply to the next files unseen.
      options = uploadOptions(collection);
      fill(optionsSlot, options.element);
    });
  const pick = (files) => take(chosenFiles(files));
  acceptFiles((transfer) => take(droppedFiles(transfer)), signal);

  const zone = dropzone(
    collection?.texture_count ? title : "No textures yet: add some",
    "Drop images or folders anywhere on this page. Each image is named after its file.",
    filePicker("Choose images", { multiple: true, accept: suffixes.join() }, pick, "primary"),
    filePicker("Choose a folder", { webkitdirectory: true }, pick),
  );
  const another = fold("Start a new collection", newCollection());
  return h("div.stack.narrow", {}, zone, refusal, reports.get(target.name), optionsSlot, another);
}
