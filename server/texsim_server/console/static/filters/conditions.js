// A filter is a list of conditions as the API spells them, such as kind=wood or price<=20.

const RELATIONS = new Map([
  ["=", "is"],
  ["!=", "is not"],
  ["<=", "is at most"],
  [">=", "is at least"],
  ["<", "is below"],
  [">", "is above"],
]);
const STRING = /"(?:[^"\\]|\\.)*"/.source;
const CONDITION = new RegExp(`^(${STRING}|[^=!<>]+)(${[...RELATIONS.keys()].join("|")})(.*)$`, "s");

export const relations = [...RELATIONS];

export function condition(key, relation, value) {
  return quoted(key) + relation + quoted(value);
}

/** Gives no parts for a kind of condition that only a hand-written link has. */
export function parseCondition(text) {
  const [, key, relation, value] = text.match(CONDITION) ?? [];
  return relation ? { key: unquoted(key), relation, value: unquoted(value) } : {};
}

export function conditionLabel(text) {
  const { key, relation, value } = parseCondition(text);
  return relation ? `${key} ${RELATIONS.get(relation)} ${value}` : text;
}

/** So that no character of a user's text is read as an operator. */
export function quoted(text) {
  return /^[\p{L}\p{N}_.-]+$/u.test(text) ? text : JSON.stringify(text);
}

function unquoted(text) {
  try {
    return text.startsWith('"') ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** What a page shows, as far as it can be filtered. Any change is announced as "change". */
export class Filtered extends EventTarget {
  constructor(collection, params) {
    super();
    this.collection = collection;
    this.where = params.getAll("where");
  }

  change(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }

  /** All that the listed textures must meet. */
  conditions() {
    return this.where;
  }

  /** Runs `draw` now and after each change. */
  watch(draw) {
    this.addEventListener("change", draw);
    return draw();
  }

  /** Adds a condition, after taking out those that `isReplaced` by it. Either may be left out. */
  refine(added, isReplaced = () => false) {
    const kept = this.where.filter((text) => text !== added && !isReplaced(parseCondition(text)));
    this.change({ where: added ? [...kept, added] : kept });
  }
}
