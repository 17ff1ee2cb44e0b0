// Upload, which is also what an empty server or collection shows.

import { call } from "../api.js";
import { field, form, NAME, show } from "../controls.js";
import { h } from "../dom.js";
import { acceptFiles, dropzone, filePicker } from "../dropzone.js";
import { amendLink, go, link } from "../links.js";
import { uploadBatch } from "./batch.js";
import { chosenFiles, droppedFiles, withIds } from "./files.js";

const FIRST_COLLECTION = "default"; // the command line's too

// Uploads go on while another page is shown, so their reports are kept, by collection.
const reports = new Map();

export async function uploadPage({ collection, signal }) {
  const suffixes = await call("GET", "formats");
  const target = collection ?? { name: FIRST_COLLECTION };
  if (!reports.has(target.name)) reports.set(target.name, h("div.stack", {}));
  const refusal = h("div", {});

  const take = (found) =>
    show(refusal, async () => {
      const files = await found;
      const uploads = withIds(files, suffixes);
      if (!uploads.length) throw new Error("There are no images in that folder.");
      collection ??= await create(FIRST_COLLECTION);
      // An empty collection shows this page under any link, and its report must stay on show.
      amendLink(link("upload", target));
      // Drawing the page again brings the header's count up to date.
      const onFinish = () => signal.aborted || go();
      reports
        .get(target.name)
        .prepend(uploadBatch(target, uploads, files.length - uploads.length, onFinish));
    });
  const pick = (files) => take(chosenFiles(files));
  acceptFiles((transfer) => take(droppedFiles(transfer)), signal);

  const zone = dropzone(
    collection?.texture_count ? `Add textures to ${target.name}` : "No textures yet: add some",
    "Drop images or a folder anywhere on this page. Each is named after its file.",
    filePicker("Choose images", { multiple: true, accept: suffixes.join() }, pick, "primary"),
    filePicker("Choose a folder", { webkitdirectory: true }, pick),
  );
  return h("div.stack.narrow", {}, zone, refusal, reports.get(target.name), newCollection());
}

function create(name) {
  return call("POST", "collections", { body: { name } });
}

function newCollection() {
  const name = field("Name", h("input", { name: "name", ...NAME }));
  const fields = form("Create", name, async (entered) =>
    go(link("upload", await create(entered.name))),
  );
  return h("details", {}, h("summary", {}, "Start a new collection"), fields);
}
