// Making a ground truth from a file or from labels.

import { askingToReplace, call, within } from "../api.js";
import { field, form, NAME, select } from "../controls.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";

const VALUES = [
  ["", "as its headings say"],
  ["similarity", "similarities"],
  ["distance", "distances"],
];

export function truthAdder(collection) {
  const create = async (path, request) => {
    const { name } = await askingToReplace((replace) =>
      call("POST", within(collection, ...path), request(replace)),
    );
    go(link("quality", collection, { truth: name }));
  };
  const fromFile = ({ file, ...query }) =>
    create(["truths", "file"], (replace) => ({
      query: { ...query, file_name: file.name, replace },
      body: file,
    }));
  const fromLabels = (entered) =>
    create(["truths"], (replace) => ({ body: { ...entered, replace } }));

  const name = (value) => field("Name", h("input", { name: "name", value, ...NAME }));
  const fileFields = [
    field("File", h("input", { name: "file", type: "file", required: true })),
    name("people"),
    field("Its numbers are", select(VALUES, "", null, { name: "values" })),
    field(
      "Fill gaps",
      select(
        [
          ["", "no"],
          ["8", "by Isomap in 8-D"],
        ],
        "",
        null,
        { name: "isomap" },
      ),
    ),
  ];
  const key = field(
    "Metadata key",
    h("input", { name: "metadata_key", placeholder: "none: use folders" }),
  );
  return h(
    "div.columns",
    {},
    card(
      "From a file",
      "A matrix, rated pairs, groupings, ranked lists or trials, as CSV, xlsx, NumPy or MATLAB.",
      form("Import", fileFields, fromFile),
    ),
    card(
      "From labels",
      "Textures with the same label, or in the same folder, count as alike.",
      form("Use labels", [key, name("labels")], fromLabels),
    ),
  );
}

function card(title, advice, fields) {
  return h("section.card", {}, h("h2", {}, title), h("p.muted", {}, advice), fields);
}
