// A collection, a page at a time: found by name, filtered, and selected to tag or delete.

import { call, listAll, within } from "../api.js";
import { action, button, empty, linkButton, show } from "../controls.js";
import { h } from "../dom.js";
import { Filtered, quoted } from "../filters/conditions.js";
import { filterChips, filterPanel, keysOf, sideOptions, unknownKeys } from "../filters/panel.js";
import { amendLink, go, link } from "../links.js";
import { grid } from "../tiles.js";
import { count } from "../wording.js";
import { Selection } from "./selection.js";

const PAGE_SIZE = 72;

// The server lists forwards only, so the way back from each page is remembered here.
const previous = new Map();

class Listing extends Filtered {
  constructor(collection, params) {
    super(collection, params);
    this.name = params.get("name") ?? "";
    this.after = params.get("after") ?? "";
  }

  change(changes) {
    super.change({ ...changes, after: "" });
    amendLink(this.linkTo(""));
  }

  linkTo(after) {
    return link("browse", this.collection, { name: this.name, where: this.where, after });
  }

  conditions() {
    return this.name ? [...this.where, `id*=${quoted(this.name)}`] : this.where;
  }
}

export async function browsePage({ collection, params, signal }) {
  const listing = new Listing(collection, params);
  const selection = new Selection(collection);
  const found = h("section.results", { "aria-label": "Textures" });
  const refresh = () => {
    selection.keepFor(listing.linkTo(""));
    // Until the new listing is drawn, the old one's textures must not join its selection.
    for (const box of found.querySelectorAll("input.tick")) box.disabled = true;
    return show(found, () => textures(listing, selection, signal));
  };
  addEventListener("textureschange", () => go(), { signal });
  const [keys] = await Promise.all([keysOf(collection, signal), listing.watch(refresh)]);

  const oninput = ({ target }) => listing.change({ name: target.value.trim() });
  const tools = h(
    "div.row",
    {},
    nameInput({ value: listing.name, oninput }),
    linkButton("Find duplicates", link("duplicates", collection)),
  );
  const filters = filterPanel(listing, keys, signal);
  return h(
    filters ? "div.sided" : "div",
    {},
    filters && sideOptions("Filters", filters),
    h("div.stack", {}, tools, filterChips(listing), found, selection.bar),
  );
}

export function nameInput(attributes) {
  const label = "Find by name";
  return h("input.finder", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    ...attributes,
  });
}

async function textures(listing, selection, signal) {
  const { collection, after } = listing;
  const [where, listed] = [listing.conditions(), listing.linkTo("")];
  const path = within(collection, "textures");
  const [page, { count: total }] = await Promise.all([
    call("GET", path, { query: { where, page_size: PAGE_SIZE, page_token: after }, signal }),
    call("GET", within(collection, "count"), { query: { where }, signal }),
  ]);
  if (!total) {
    const advice = where.length ? "Try part of a name, or fewer filters." : "Upload some.";
    return [unknownKeys(page.unknown_keys), empty("No textures", advice)];
  }

  const ids = page.textures.map(({ id }) => id);
  const outcome = h("div.outcome", {});
  const selectAll = async () => {
    const all = await listAll(path, { query: { where }, signal });
    const allIds = all.map(({ id }) => id);
    if (outcome.isConnected && listing.linkTo("") === listed) selection.set(allIds, true);
  };
  const tools = [
    total > ids.length && button("Select this page", () => selection.set(ids, true), "quiet"),
    action(`Select all ${total.toLocaleString("en")}`, outcome, selectAll, "quiet"),
    pager(listing, page.next_page_token),
  ];
  return [
    h("div.heading", {}, h("h1", {}, count(total, "texture")), h("div.row", {}, tools, outcome)),
    unknownKeys(page.unknown_keys),
    ids.length
      ? grid(ids.map((id) => selection.tile(id)))
      : empty("This is past the last texture", "Go back to the first page."),
    ids.length > PAGE_SIZE / 2 && h("div.row.footer", {}, pager(listing, page.next_page_token)),
  ];
}

function pager(listing, nextToken) {
  if (!listing.after && !nextToken) return null;
  const [here, next] = [listing.linkTo(listing.after), listing.linkTo(nextToken)];
  if (nextToken) previous.set(next, here);
  const turn = (label, target) =>
    h("button", { disabled: !target, onclick: () => go(target) }, label);
  return h(
    "div.row",
    {},
    turn("First", listing.after && listing.linkTo("")),
    turn("Previous", previous.get(here)),
    turn("Next", nextToken && next),
  );
}
