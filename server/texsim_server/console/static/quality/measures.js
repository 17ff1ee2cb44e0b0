// What each measure means, in a sentence.

const MEANINGS = {
  g: "how closely the machine's top N matches people's, in members and in order: 1 is the same list, and 0 has nothing in common",
  m: "how closely the machine's top N matches people's, with the first places counting most",
  precision: "the share of the machine's top N that people rank that high too",
  recall: "the share of people's top N that the machine ranks that high too",
  map: "the mean precision at each place where one of people's top N turns up",
  "normalised-precision": "how early people's top N turn up, with the first places counting most",
  "normalised-recall": "the chance that one of people's top N is ranked before any other texture",
  ndcg: "how alike people find the machine's top N, as a share of the best possible",
  spearman: "the correlation of the machine's whole ranking with people's",
  kendall: "how much more often the machine orders two textures as people do than the other way",
  footrule: "how few places the textures are from where people rank them",
  "pair-of-pairs": "the share of trials in which the machine picks the pair that people did",
  triplets: "the share of trials in which the machine picks the texture that people did",
};

export function measureName(measure) {
  return measure.replace(/^[gm]@/, (start) => start.toUpperCase());
}

export function meaningOf(measure) {
  const [kind, length] = measure.split("@");
  const meaning = MEANINGS[kind]?.replaceAll("top N", `top ${length}`);
  return meaning ? `${measureName(measure)} is ${meaning}.` : "";
}
