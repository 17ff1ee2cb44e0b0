// A ranker is a Map of feature -> weight, spelled "perceptual@3 colour@1".

/** The features that anyone can choose between. The rest are for research. */
export const PLAIN_FEATURES = new Map([
  ["look", { label: "Overall look", about: "Colour, contrast and pattern together" }],
  ["perceptual", { label: "Pattern", about: "The same pattern in any colour" }],
  ["colour", { label: "Colour", about: "The same colours in any pattern" }],
]);

export function parseRanker(text) {
  const terms = text.split(" ").map((term) => term.split("@"));
  return new Map(terms.map(([name, weight]) => [name, Number(weight ?? 1)]));
}

export function rankerText(weights) {
  const heaviestFirst = (a, b) => b[1] - a[1] || a[0].localeCompare(b[0]);
  const terms = [...weights].toSorted(heaviestFirst);
  return terms.map(([name, weight]) => (weights.size > 1 ? `${name}@${weight}` : name)).join(" ");
}

export function rankerLabel(weights) {
  return [...weights.keys()].map((name) => PLAIN_FEATURES.get(name)?.label ?? name).join(" + ");
}

/** The ranker that a link names, less the features that the collection lacks; or its default. */
export function rankerIn(params, collection) {
  const factors = params.getAll("weight");
  const terms = params
    .getAll("feature")
    .map((text, place) => (factors[place] ? `${text}@${factors[place]}` : text));
  const weights = parseRanker(terms.join(" ") || collection.ranker);
  const absent = [...weights.keys()].filter((name) => !hasFeature(collection, name));
  absent.forEach((name) => weights.delete(name));
  return { weights: weights.size ? weights : parseRanker(collection.ranker), absent };
}

export function hasFeature(collection, name) {
  return collection.features.some((feature) => feature.name === name);
}

/** The plain features that the collection has, and its default if that is not among them. */
export function firstChoices(collection) {
  const usual = rankerText(parseRanker(collection.ranker));
  const plain = [...PLAIN_FEATURES.keys()].filter((name) => hasFeature(collection, name));
  return plain.includes(usual) ? plain : [usual, ...plain];
}
