// Shows the page that the link names.

import { listAll } from "./api.js";
import { browsePage } from "./browse.js";
import { button, empty } from "./controls.js";
import { fill, h } from "./dom.js";
import { drawHeader } from "./header.js";
import { judgePage } from "./judge/page.js";
import { sittingPage } from "./judge/sitting.js";
import { keyPage } from "./key.js";
import { amendLink, currentLink, go, link } from "./links.js";
import { mapPage } from "./map.js";
import { qualityPage } from "./quality/page.js";
import { searchPage } from "./search/page.js";
import { uploadPage } from "./upload/page.js";

// A page takes {collection, params, signal} and gives its content. The signal ends with the page.
const PAGES = new Map([
  ["search", { title: "Search", draw: searchPage }],
  ["browse", { title: "Browse", draw: browsePage }],
  ["map", { title: "Map", draw: mapPage }],
  ["upload", { title: "Upload", draw: uploadPage }],
  ["quality", { title: "Quality", draw: qualityPage }],
  ["judge", { title: "Judge", draw: judgePage }],
]);

const main = document.querySelector("main");
let visit = new AbortController();

async function navigate() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  main.ariaBusy = "true";
  const content = await draw(signal).catch(failurePage);
  if (signal.aborted) return;
  main.ariaBusy = null;
  fill(main, content);
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

async function draw(signal) {
  const { page, params } = currentLink();
  if (page === "take-part") {
    fill(document.querySelector("header"));
    return sittingPage({ params, signal });
  }
  const collections = await listAll("collections");
  signal.throwIfAborted();
  const name = params.get("collection");
  const collection = name ? collections.find((each) => each.name === name) : likeliest(collections);
  drawHeader(PAGES, page, collections, collection);
  document.title = [PAGES.get(page)?.title, collection?.name, "texsim"].filter(Boolean).join(" · ");

  if (!PAGES.has(page) || (name && !collection)) {
    const title = PAGES.has(page)
      ? `There is no collection named “${name}”`
      : "There is no such page";
    const home = h("a.button.primary", { href: link("search") }, "Start again");
    return empty(title, "The link may be old, or meant for another server.", home);
  }
  if (collection && !name) amendLink(`${link(page, collection)}&${params}`.replace(/&$/, ""));
  const hasContent = collection?.texture_count || (collection && params.has("experiment"));
  const drawPage = hasContent ? PAGES.get(page).draw : uploadPage;
  return drawPage({ collection, params, signal });
}

function likeliest(collections) {
  const usual = collections.find(({ name, texture_count }) => name === "default" && texture_count);
  return usual ?? collections.toSorted((a, b) => b.texture_count - a.texture_count)[0];
}

function failurePage(error) {
  if (error.code === "UNAUTHENTICATED") {
    drawHeader(new Map(), "", []);
    return keyPage();
  }
  const again = button("Try again", () => go(), "primary");
  return empty("This page could not be shown", error.message, again);
}

addEventListener("hashchange", navigate);
// A file dropped where nothing takes it would replace the console.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
navigate();
