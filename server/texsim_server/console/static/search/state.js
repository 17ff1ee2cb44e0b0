// One search, as its link describes it.

import { call, within } from "../api.js";
import { amendLink, link } from "../links.js";

export const DEFAULT_HITS = 24;

// Images from disk, by the token that stands for them in the browser's history.
const files = new Map();

export class Search extends EventTarget {
  constructor(collection, params) {
    super();
    this.collection = collection;
    this.id = params.get("id");
    this.fileToken = params.get("file");
    this.file = files.get(this.fileToken);
    this.region = params.get("region")?.split(",").map(Number) ?? null;
    this.where = params.getAll("where");
    this.versus = params.get("versus") ?? "";
    this.n = Number(params.get("n") ?? DEFAULT_HITS);
    const names = params.has("feature") ? params.getAll("feature") : [collection.features[0].name];
    const weights = params.getAll("weight");
    this.weights = new Map(names.map((name, place) => [name, Number(weights[place] ?? 1)]));
  }

  change(changes) {
    Object.assign(this, changes);
    const subject = { id: this.id, file: this.fileToken, region: this.region?.join() };
    amendLink(link("search", this.collection, { ...subject, ...this.options() }));
    this.dispatchEvent(new Event("change"));
  }

  /** What carries over to a search with another texture. */
  options() {
    const n = this.n === DEFAULT_HITS ? null : this.n;
    return { ...weighting(this.weights), versus: this.versus, where: this.where, n };
  }

  linkWith(file) {
    const token = Date.now().toString(36);
    files.set(token, file);
    return link("search", this.collection, { file: token, ...this.options() });
  }

  leadingFeature() {
    return [...this.weights].toSorted((a, b) => b[1] - a[1])[0][0];
  }

  run(weights, signal) {
    const query = {
      ...weighting(weights),
      region: this.region?.join(),
      where: this.where,
      n: this.n,
    };
    return this.#ask("search", query, signal);
  }

  preview(signal) {
    return this.#ask("preview", {}, signal);
  }

  #ask(route, query, signal) {
    const request = { query: { id: this.id, ...query }, body: this.file, signal };
    return call(this.file ? "POST" : "GET", within(this.collection, route), request);
  }
}

function weighting(weights) {
  return { feature: [...weights.keys()], weight: weights.size > 1 ? [...weights.values()] : [] };
}
