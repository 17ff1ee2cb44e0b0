// Every view has a link, such as #/search?collection=demo&id=knit%2F01.

import { queryString } from "./api.js";

export function link(page, collection, values = {}) {
  return `#/${page}?${queryString({ collection: collection?.name, ...values })}`;
}

export function currentLink() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  return { page: page || "search", params: new URLSearchParams(query) };
}

/** Shows a view, afresh if it is the one on show. */
export function go(target = location.hash) {
  if (target === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = target;
}

/** Keeps the address bar in step with a view that has changed itself. */
export function amendLink(target) {
  history.replaceState(history.state, "", target);
}

export function amendParams(values) {
  const { page, params } = currentLink();
  amendLink(link(page, null, { ...Object.fromEntries(params), ...values }));
}
