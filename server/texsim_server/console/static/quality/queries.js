// For each query, people's top ten above the machine's. The worst come first.

import { button, field, select } from "../controls.js";
import { fill, h } from "../dom.js";
import { grid, tile } from "../tiles.js";
import { measureName, score } from "../wording.js";
import { crossValidated } from "./leaderboard.js";

const STEP = 5;

/** `judge` names the truth's row. */
export function queryComparison(collection, { results, measure }, judge) {
  const ranked = results.toSorted((a, b) => a.rank - b.rank);
  const chooser = select(
    ranked.map(({ feature }) => feature),
    "",
    restart,
  );
  const wanted = h("input", { type: "search", placeholder: "Any id", oninput: restart });
  const [list, label] = [h("div.stack", {}), h("span", {})];
  const more = button("Show more", extend);
  let remaining;

  function restart() {
    const result = ranked[chooser.selectedIndex];
    const part = wanted.value.trim().toLowerCase();
    remaining = result.queries.filter(({ id }) => id.toLowerCase().includes(part));
    fill(label, result.cross_validated && crossValidated());
    fill(list, !remaining.length && h("p.muted", {}, "No judged texture has such an id."));
    extend();
  }

  function extend() {
    list.append(
      ...remaining.splice(0, STEP).map((query) => comparison(collection, query, measure, judge)),
    );
    more.hidden = !remaining.length;
  }

  restart();
  const tools = h("div.row", {}, field("Feature", chooser), field("Query", wanted));
  return h(
    "section.card",
    {},
    h("div.heading", {}, h("h2", {}, "Queries, worst first ", label), tools),
    h("p.hint", {}, "Textures in both rows are outlined."),
    list,
    h("div.row.footer", {}, more),
  );
}

function comparison(collection, query, measure, judge) {
  const row = (title, ids, others) => [
    h("h3", {}, title),
    grid(
      ids.map((id) => tile(collection, id, { marked: others.includes(id) && "in both rows" })),
      "ten",
    ),
  ];
  return h(
    "div.comparison",
    {},
    tile(collection, query.id, { note: `${measureName(measure)} ${score(query.score)}` }),
    h(
      "div.rows",
      {},
      row(judge, query.people, query.machine),
      row("Machine", query.machine, query.people),
    ),
  );
}
