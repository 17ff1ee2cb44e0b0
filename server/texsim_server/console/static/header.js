// The bar at the top: the pages and the collection.

import { key } from "./api.js";
import { button, refill, select } from "./controls.js";
import { h } from "./dom.js";
import { go, link } from "./links.js";

export function drawHeader(pages, page, collections, collection) {
  const tabs = pages.map(([name, { title }]) =>
    h("a", { href: link(name, collection), "aria-current": name === page && "page" }, title),
  );
  const choices = collections.map((each) => [
    each.name,
    `${each.name} · ${each.texture_count.toLocaleString("en")}`,
  ]);
  const choose = (name) => go(link(page, { name }));
  const forget = () => {
    key.forget();
    location.reload(); // which also empties the cache of thumbnails
  };
  refill(
    document.querySelector("header"),
    h(
      "a.brand",
      { href: link("search", collection) },
      h("img", { src: "static/icon.svg", alt: "" }),
      "texsim",
    ),
    h("nav", {}, tabs),
    h(
      "div.row",
      {},
      collection && select(choices, collection.name, choose, { "aria-label": "Collection" }),
      pages.length > 0 && key.get() && button("Forget key", forget, "quiet"),
    ),
  );
}
