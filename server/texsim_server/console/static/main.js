// Shows the page that the link names.

import { listAll } from "./api.js";
import { button, empty, linkButton } from "./controls.js";
import { fill } from "./dom.js";
import { drawHeader } from "./header.js";
import { judgePage } from "./judge/page.js";
import { sittingPage } from "./judge/sitting.js";
import { keyPage } from "./key.js";
import { browsePage } from "./library/browse.js";
import { duplicatesPage } from "./library/duplicates.js";
import { texturePage } from "./library/texture.js";
import { amendLink, currentLink, go, link } from "./links.js";
import { mapPage } from "./map.js";
import { notePlace, restorePlace } from "./places.js";
import { qualityPage } from "./quality/page.js";
import { searchPage } from "./search/page.js";
import { settingsPage } from "./settings.js";
import { uploadPage } from "./upload/page.js";

// A page takes {collection, params, signal} and gives its content. The signal ends with the page.
const PAGES = new Map([
  ["search", { title: "Search", draw: searchPage, needsTextures: true }],
  ["browse", { title: "Browse", draw: browsePage, needsTextures: true }],
  ["texture", { title: "Texture", draw: texturePage, under: "browse" }],
  ["duplicates", { title: "Duplicates", draw: duplicatesPage, under: "browse" }],
  ["map", { title: "Map", draw: mapPage, needsTextures: true }],
  ["upload", { title: "Upload", draw: uploadPage }],
  ["quality", { title: "Quality", draw: qualityPage }],
  ["judge", { title: "Judge", draw: judgePage }],
  ["settings", { title: "Settings", draw: settingsPage }],
]);
const TABS = [...PAGES].filter(([, { under }]) => !under);

const main = document.querySelector("main");
let visit = new AbortController();

async function navigate(event) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  // A question outlasts its view being drawn afresh, but not the view being left.
  if (event?.newURL) document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  notePlace();
  main.ariaBusy = "true";
  const content = await draw(signal).catch(failurePage);
  if (signal.aborted) return;
  main.ariaBusy = null;
  fill(main, content);
  restorePlace();
}

async function draw(signal) {
  const { page, params } = currentLink();
  if (page === "take-part") {
    fill(document.querySelector("header"));
    document.title = "Which textures look alike?";
    return sittingPage({ params, signal });
  }
  const collection = await openCollection(signal);
  // If this fails, the count stays as it is until the next page.
  addEventListener("textureschange", () => openCollection(signal).catch(() => {}), { signal });
  document.title = [PAGES.get(page)?.title, collection?.name, "texsim"].filter(Boolean).join(" · ");

  const name = params.get("collection");
  if (!PAGES.has(page)) return deadEnd("There is no such page");
  if (name && !collection) return deadEnd(`There is no collection named “${name}”`);
  if (collection && !name) amendLink(`${link(page, collection)}&${params}`.replace(/&$/, ""));
  const { draw: drawPage, needsTextures } = PAGES.get(page);
  const isEmpty = !collection || (needsTextures && !collection.texture_count);
  return (isEmpty ? uploadPage : drawPage)({ collection, params, signal });
}

/** Finds the link's collection, and draws the header for it. */
async function openCollection(signal) {
  const collections = await listAll("collections", { signal });
  const { page, params } = currentLink();
  const name = params.get("collection");
  const collection = name ? collections.find((each) => each.name === name) : likeliest(collections);
  drawHeader(TABS, PAGES.get(page)?.under ?? page, collections, collection);
  return collection;
}

function likeliest(collections) {
  const usual = collections.find(({ name, texture_count }) => name === "default" && texture_count);
  return usual ?? collections.toSorted((a, b) => b.texture_count - a.texture_count)[0];
}

function deadEnd(title) {
  const home = linkButton("Start again", link("search"), "primary");
  return empty(title, "The link may be old, or meant for another server.", home);
}

function failurePage(error) {
  if (error.needsKey) {
    drawHeader([], "", []);
    return keyPage();
  }
  const again = button("Try again", () => go(), "primary");
  return empty("This page could not be shown", error.message, again);
}

/** The rest of a double click would act again, or on whatever the first click put there. */
function ignoreRepeatedClick(event) {
  if (event.detail < 2 || !event.target.closest("a, button")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreRepeatedClick, { capture: true });
addEventListener("hashchange", navigate);
// A file dropped where nothing takes it would replace the console.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
navigate();
