// Settings: a collection's features, and making and deleting collections.

import { call, within } from "./api.js";
import {
  action,
  card,
  checkbox,
  field,
  form,
  heading,
  NAME,
  select,
  show,
  table,
} from "./controls.js";
import { ask, warn } from "./dialogs.js";
import { h } from "./dom.js";
import { go, link } from "./links.js";
import { follow, operationsOf } from "./operations.js";
import { hasFeature, parseRanker, PLAIN_FEATURES, rankerLabel } from "./rankers.js";
import { forgetThumbnails } from "./thumbnails.js";
import { count } from "./wording.js";

export async function settingsPage({ collection, signal }) {
  const [{ features: catalogue }, operations] = await Promise.all([
    call("GET", "features", { signal }),
    operationsOf(collection, signal),
  ]);
  const [progress, outcome] = [h("div.outcome", {}), h("div.outcome", {})];
  const watch = (operation) =>
    show(progress, () => follow(operation, progress, signal).then(() => go()));
  const update = async (body) =>
    watch(await call("POST", within(collection, "features"), { body }));
  const running = operations.findLast(({ state }) => state === "running");
  if (running) watch(running);

  const rows = collection.features.map((feature) =>
    featureRow(collection, feature, update, outcome),
  );
  const usual = rankerLabel(parseRanker(collection.ranker));
  return h(
    "div.stack.narrow",
    {},
    heading(`Settings of ${collection.name}`),
    card(
      "Features",
      `Searches go by ${usual} unless they say otherwise. Images are scaled to ${collection.size} pixels.`,
      table(["Feature", ""], rows),
      featureAdder(
        catalogue.filter(({ name }) => !hasFeature(collection, name)),
        update,
      ),
      outcome,
      progress,
    ),
    h("div.columns", {}, card("Start a new collection", "", newCollection()), deleter(collection)),
  );
}

function featureRow(collection, { name, trained, supplied }, update, outcome) {
  const makeDefault = () => confirmDefault(name).then(() => update({ ranker: name }));
  const remove = async () => {
    const losses = [
      supplied
        ? "Its vectors were supplied, and only you can bring them back."
        : "Its vectors are deleted.",
      trained && "So is the model that was trained for this collection.",
      "Searches and monitors that name it will fail.",
    ];
    await warn(`Delete the feature ${name}?`, losses.filter(Boolean).join(" "), "Delete");
    await update({ drop: [name] });
  };
  const isDefault = name === collection.ranker;
  const badges = [isDefault && "default", trained && "trained", supplied && "supplied"];
  return [
    [
      h("strong", {}, name),
      badges.filter(Boolean).map((text) => [" ", h("span.badge", {}, text)]),
      h("p.hint", {}, PLAIN_FEATURES.get(name)?.about),
    ],
    [
      !isDefault && action("Make default", outcome, makeDefault, "quiet"),
      collection.features.length > 1 && action("Delete", outcome, remove, "quiet"),
    ],
  ];
}

export function confirmDefault(ranker) {
  const effect = "Every search that names no feature will use it, whoever sends it.";
  return ask(`Make ${ranker} the default?`, h("p.muted", {}, effect), "Make default");
}

function featureAdder(absent, update) {
  const offered = absent.toSorted(
    (a, b) => PLAIN_FEATURES.has(b.name) - PLAIN_FEATURES.has(a.name),
  );
  const summary = h("p.hint", {}, offered[0]?.summary);
  const describe = (name) =>
    (summary.textContent = offered.find((each) => each.name === name).summary);
  const choice = select(
    offered.map(({ name }) => name),
    "",
    describe,
    { name: "add" },
  );
  return [
    form("Add", field("Feature to add", choice), ({ add }) => update({ add: [add] })),
    summary,
  ];
}

export function newCollection() {
  const boxes = [...PLAIN_FEATURES].map(([name, { label }]) =>
    checkbox(label, { name, checked: true }),
  );
  const create = async ({ name, ...ticked }) => {
    const features = Object.keys(ticked);
    if (!features.length) throw new Error("Choose at least one way to search.");
    const body = features.length < PLAIN_FEATURES.size ? { name, features } : { name };
    go(link("upload", await call("POST", "collections", { body })));
  };
  const name = field("Name", h("input", { name: "name", ...NAME }));
  return form("Create", [h("div.row.whole", {}, boxes), name], create);
}

function deleter(collection) {
  const { name, texture_count } = collection;
  const loss = `Its ${count(texture_count, "texture")}, ground truths, monitors and experiments go with it.`;
  const outcome = h("div.outcome", {});
  const remove = async () => {
    const typed = h("input", { required: true, pattern: name.replaceAll(".", "\\."), title: name });
    await warn(`Delete the collection ${name}?`, loss, "Delete", field("Type its name", typed));
    await call("DELETE", within(collection));
    forgetThumbnails();
    dispatchEvent(new CustomEvent("collectiondelete", { detail: name }));
    go(link("search"));
  };
  const control = action("Delete the collection", outcome, remove);
  return card("Delete this collection", loss, h("div.row", {}, control, outcome));
}
