// One search, as its link describes it.

import { call, within } from "../api.js";
import { Filtered } from "../filters/conditions.js";
import { amendLink, link } from "../links.js";
import { parseRanker, rankerIn, rankerText } from "../rankers.js";

const DEFAULT_HITS = 24;

// Images from disk, by the token that stands for them in the browser's history.
const files = new Map();

export class Search extends Filtered {
  constructor(collection, params) {
    super(collection, params);
    this.id = params.get("id");
    this.fileToken = params.get("file");
    this.file = files.get(this.fileToken);
    this.region = params.get("region")?.split(",").map(Number) ?? null;
    this.like = params.getAll("like");
    this.unlike = params.getAll("unlike");
    this.groupBy = params.get("group_by") ?? "";
    this.diversity = Number(params.get("diversity"));
    this.n = Number(params.get("n") ?? DEFAULT_HITS);
    this.versus = collection.features.find(({ name }) => name === params.get("versus"))?.name ?? "";
    const { weights, absent } = rankerIn(params, collection);
    this.weights = weights;
    this.absentFeatures = absent;
  }

  change(changes) {
    super.change(changes);
    const values = { ...this.#examples(), file: this.fileToken, ...this.options() };
    amendLink(link("search", this.collection, values));
  }

  ranker() {
    return rankerText(this.weights);
  }

  usesDefault() {
    return this.ranker() === rankerText(parseRanker(this.collection.ranker));
  }

  /** What carries over to a search with another texture. */
  options() {
    return {
      feature: this.usesDefault() ? null : this.ranker(),
      versus: this.versus,
      ...this.#shaping(),
      n: this.n === DEFAULT_HITS ? null : this.n,
    };
  }

  linkWith(file) {
    const token = Date.now().toString(36);
    files.set(token, file);
    return link("search", this.collection, { file: token, ...this.options() });
  }

  run(weights, signal) {
    const query = {
      ...this.#examples(),
      ...this.#shaping(),
      feature: rankerText(weights),
      n: this.n,
    };
    return this.#ask("search", query, signal);
  }

  preview(signal) {
    return this.#ask("preview", { id: this.id }, signal);
  }

  #examples() {
    return { id: this.id, region: this.region?.join(), like: this.like, unlike: this.unlike };
  }

  #shaping() {
    return { where: this.where, group_by: this.groupBy, diversity: this.diversity || null };
  }

  #ask(route, query, signal) {
    const request = { query, body: this.file, signal };
    return call(this.file ? "POST" : "GET", within(this.collection, route), request);
  }
}
