// Making a ground truth from files or from labels.

import { call, within } from "../api.js";
import { askingForChoices } from "../choices.js";
import { card, field, form, NAME, select } from "../controls.js";
import { askingToReplace } from "../dialogs.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";

const GAPS = [
  ["0", "no"],
  ["8", "by Isomap in 8-D"],
];

export function truthAdder(collection) {
  const open = ({ name }) => go(link("quality", collection, { truth: name }));
  const chooser = h("input", { type: "file", required: true, multiple: true });
  const fromFiles = (entered) =>
    askingForChoices((chosen) =>
      askingToReplace((replace) =>
        sendFiles(collection, [...chooser.files], { ...entered, replace }, chosen),
      ),
    ).then(open);
  const fromLabels = (entered) =>
    askingToReplace((replace) =>
      call("POST", within(collection, "truths"), { body: { ...entered, replace } }),
    ).then(open);

  const name = (value) => field("Name", h("input", { name: "name", value, ...NAME }));
  const gaps = field("Fill gaps", select(GAPS, "0", null, { name: "isomap" }));
  const key = field(
    "Metadata key",
    h("input", { name: "metadata_key", placeholder: "none: use folders" }),
  );
  return h(
    "div.columns",
    {},
    card(
      "From files",
      "A matrix, rated pairs or attributes, groupings, ranked lists or trials, as text, xlsx, JSON, NumPy or MATLAB. One file, or one for each participant.",
      form("Import", [field("Files", chooser), name("people"), gaps], fromFiles),
    ),
    card(
      "From labels",
      "Textures with the same label, or in the same folder, count as alike.",
      form("Use labels", [key, name("labels")], fromLabels),
    ),
  );
}

/** A file can be far larger as the body itself, but several, or a list of ids, need JSON. */
async function sendFiles(collection, files, request, { skip_unknown, ...options }) {
  if (files.length === 1 && !options.ids) {
    const columns = Object.entries(options.columns ?? {}).map((entry) => entry.join("="));
    const query = { ...request, ...options, columns, skip_unknown, file_name: files[0].name };
    return call("POST", within(collection, "truths", "file"), { query, body: files[0] });
  }
  const encode = async (file) => ({ name: file.name, content: await base64(file), ...options });
  const encoded = await Promise.all(files.map(encode));
  const source = files.length === 1 ? { file: encoded[0] } : { files: encoded };
  return call("POST", within(collection, "truths"), { body: { ...request, skip_unknown, source } });
}

function base64(file) {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.onerror = () => reject(reader.error);
  });
}
