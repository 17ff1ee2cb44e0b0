// A collection, a page at a time.

import { call, within } from "./api.js";
import { button, empty, heading } from "./controls.js";
import { h } from "./dom.js";
import { go, link } from "./links.js";
import { grid, tile } from "./tiles.js";
import { count } from "./wording.js";

const PAGE_SIZE = 72;

// The server lists forwards only, so the way back from each page is remembered here.
const previous = new Map();

export async function browsePage({ collection, params, signal }) {
  const after = params.get("after") ?? "";
  const query = { page_size: PAGE_SIZE, page_token: after };
  const page = await call("GET", within(collection, "textures"), { query, signal });
  const [first, here, next] = ["", after, page.next_page_token].map((token) =>
    link("browse", collection, { after: token }),
  );
  if (page.next_page_token) previous.set(next, here);

  const turn = (label, target) =>
    Object.assign(
      button(label, () => go(target)),
      { disabled: !target },
    );
  const pager = () => [
    turn("First", after && first),
    turn("Previous", previous.get(here)),
    turn("Next", page.next_page_token && next),
  ];
  return [
    heading(count(collection.texture_count, "texture"), pager()),
    page.textures.length
      ? grid(page.textures.map(({ id }) => tile(collection, id)))
      : empty("This is past the last texture", "Go back to the first page."),
    page.textures.length > PAGE_SIZE / 2 && h("div.row.footer", {}, pager()),
  ];
}
