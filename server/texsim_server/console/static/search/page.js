// Search: the query and its options beside the nearest textures.

import { call, within } from "../api.js";
import { button, form, notice, show } from "../controls.js";
import { fill, h } from "../dom.js";
import { acceptFiles, dropzone, filePicker } from "../dropzone.js";
import { filterChips, filterPanel, keysOf, sideOptions } from "../filters/panel.js";
import { nameInput } from "../library/browse.js";
import { go, link } from "../links.js";
import { grid, tile } from "../tiles.js";
import { exampleChips } from "./examples.js";
import { absentFeatures, featurePanel, rankerChoice } from "./features.js";
import { queryPanel } from "./query.js";
import { results } from "./results.js";
import { shapingPanel } from "./shaping.js";
import { Search } from "./state.js";

const SUGGESTIONS = 36;

export async function searchPage({ collection, params, signal }) {
  const search = new Search(collection, params);
  const notices = h("div.outcome", {}, absentFeatures(collection, search.absentFeatures));
  const take = ([file]) => go(search.linkWith(file));
  const picker = (label, kind) => filePicker(label, {}, take, kind);
  acceptFiles((transfer) => {
    if (isOneFile(transfer)) take(transfer.files);
    else fill(notices, oneImageOnly(collection));
  }, signal);
  const hasQuery = search.id || search.file;
  return [
    notices,
    hasQuery
      ? await hitsPage(search, picker("Another image"), signal)
      : await startPage(search, picker("Choose an image", "primary"), signal),
  ];
}

function isOneFile({ files, items }) {
  return files.length === 1 && ![...items].some((item) => item.webkitGetAsEntry()?.isDirectory);
}

function oneImageOnly(collection) {
  const upload = h("a", { href: link("upload", collection) }, "Upload");
  return notice(
    ["A search takes one image. To add a folder or several files, go to ", upload, "."],
    "bad",
  );
}

async function hitsPage(search, picker, signal) {
  const found = h("section.results", { "aria-label": "Results" });
  let run = new AbortController();
  const refresh = () => {
    run.abort();
    run = new AbortController();
    return show(found, () => results(search, AbortSignal.any([signal, run.signal])));
  };
  const query = queryPanel(search, picker, signal);
  await search.watch(refresh);
  // In a large collection the keys take a while to count, and the hits do not wait for them.
  const byMetadata = h("div.options", {});
  show(byMetadata, async () => {
    const keys = await keysOf(search.collection, signal);
    return [shapingPanel(search, keys), filterPanel(search, keys, signal)];
  });
  const options = sideOptions(
    "Filters and options",
    featurePanel(search, signal),
    byMetadata,
    linkPanel(search),
  );
  return h(
    "div.sided",
    {},
    h("div.stack", {}, query, options),
    h("div.stack", {}, rankerChoice(search), filterChips(search), exampleChips(search), found),
  );
}

async function startPage(search, picker, signal) {
  const { collection } = search;
  const ids = await call("GET", within(collection, "sample"), {
    query: { n: SUGGESTIONS },
    signal,
  });
  const find = (entered) => go(link("browse", collection, entered));
  return [
    search.fileToken &&
      notice("That search used an image from disk, which a link cannot hold. Choose it again."),
    dropzone(
      "Find textures that look alike",
      "Drop or paste an image anywhere on this page.",
      picker,
    ),
    h(
      "div.heading.start",
      {},
      h("h2", {}, "Or start from one of these"),
      form("Find", nameInput({ name: "name" }), find),
    ),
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
    go(link("map", search.collection, { around: search.id, feature: search.ranker() }));
  search.addEventListener("change", () => fill(outcome));
  return h("div.row", {}, button("Copy link", copy), button("Map around it", openMap), outcome);
}
