// Search: the query and its options beside the nearest textures.

import { call, within } from "../api.js";
import { button, show } from "../controls.js";
import { fill, h } from "../dom.js";
import { acceptFiles, dropzone, filePicker } from "../dropzone.js";
import { go, link } from "../links.js";
import { grid, tile } from "../tiles.js";
import { featurePanel } from "./features.js";
import { filterPanel } from "./filters.js";
import { queryPanel } from "./query.js";
import { results } from "./results.js";
import { Search } from "./state.js";

const SUGGESTIONS = 36;

export async function searchPage({ collection, params, signal }) {
  const search = new Search(collection, params);
  const take = ([file]) => go(search.linkWith(file));
  const picker = (label, kind) => filePicker(label, {}, take, kind);
  acceptFiles((transfer) => take(transfer.files), signal);
  if (!search.id && !search.file) return startPage(search, picker("Choose an image", "primary"));

  const filters = filterPanel(search);
  const found = h("section.results", { "aria-label": "Results" });
  let run = new AbortController();
  const refresh = () => {
    run.abort();
    run = new AbortController();
    return show(found, () =>
      results(search, filters.suggest, AbortSignal.any([signal, run.signal])),
    );
  };
  search.addEventListener("change", refresh);

  const query = queryPanel(search, picker("Another image"), signal);
  await refresh();
  const options = h(
    "div.options",
    {},
    featurePanel(search, signal),
    filters.element,
    linkPanel(search),
  );
  return h("div.search", {}, query, options, found);
}

async function startPage(search, picker) {
  const { collection } = search;
  const ids = await call("GET", within(collection, "sample"), { query: { n: SUGGESTIONS } });
  return [
    search.fileToken &&
      h(
        "p.notice",
        {},
        "That search used an image from disk, which a link cannot hold. Choose it again.",
      ),
    dropzone(
      "Find textures that look alike",
      "Drop or paste an image anywhere on this page.",
      picker,
    ),
    h("h2", {}, "Or start from one of these"),
    grid(ids.map((id) => tile(collection, id, { options: search.options() }))),
  ];
}

function linkPanel(search) {
  if (!search.id)
    return h("p.hint", {}, "Your image is not stored, so this search has no link to share.");
  const outcome = h("div.outcome", { role: "status" });
  const copy = () =>
    show(outcome, async () => {
      if (!navigator.clipboard) return h("p.hint", {}, "The link is in the address bar.");
      await navigator.clipboard.writeText(location.href);
      return h("p.hint", {}, "Copied.");
    });
  const openMap = () =>
    go(link("map", search.collection, { around: search.id, feature: search.leadingFeature() }));
  search.addEventListener("change", () => fill(outcome));
  return h("div.row", {}, button("Copy link", copy), button("Map around it", openMap), outcome);
}
