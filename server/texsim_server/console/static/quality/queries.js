// Where the machine differs most from people: the worst queries, or the trials that it gets wrong.

import { button, field, select } from "../controls.js";
import { fill, h } from "../dom.js";
import { amendParams, currentLink } from "../links.js";
import { grid, tile } from "../tiles.js";
import { count, score } from "../wording.js";
import { crossValidated } from "./leaderboard.js";
import { measureName } from "./measures.js";

const TRIAL_FORMS = ["pair-of-pairs", "triplets"];

export function queryComparison(collection, { results, measure }, form) {
  const kind = TRIAL_FORMS.includes(form) ? trials(collection) : queries(collection, measure, form);
  const ranked = results.toSorted((a, b) => a.rank - b.rank);
  const { params } = currentLink();
  const chooser = select(
    ranked.map(({ feature }) => feature),
    params.get("feature"),
    () => change(kind.step),
  );
  const oninput = () => change(kind.step);
  const wanted = h("input", {
    type: "search",
    placeholder: "Any id",
    value: params.get("query"),
    oninput,
  });
  const [list, label, hint] = [h(`div.${kind.layout}`, {}), h("span", {}), h("p.hint", {})];
  const more = button("Show more", () => change(list.children.length + kind.step));

  function change(shown) {
    amendParams({ feature: chooser.value, query: wanted.value, shown });
    draw(shown);
  }

  function draw(shown) {
    const result = ranked[chooser.selectedIndex];
    const part = wanted.value.trim().toLowerCase();
    const cases = kind.casesOf(result, (id) => id.toLowerCase().includes(part));
    const options = { feature: result.feature };
    fill(label, result.cross_validated && crossValidated());
    fill(hint, kind.hint(result), part && !cases.length && " None has such an id.");
    fill(
      list,
      cases.slice(0, shown).map((each) => kind.draw(each, options)),
    );
    more.hidden = cases.length <= shown;
  }

  draw(Number(params.get("shown") ?? kind.step));
  const tools = h("div.row", {}, field("Feature", chooser), field("Texture", wanted));
  const title = h("h2", {}, kind.title, " ", label);
  return h(
    "section.card",
    {},
    h("div.heading", {}, title, tools),
    hint,
    list,
    h("div.row.footer", {}, more),
  );
}

function queries(collection, measure, form) {
  function draw({ id, score: value, people, machine }, options) {
    const row = (title, ids, others) => [
      h("h3", {}, title),
      grid(
        ids.map((id) =>
          tile(collection, id, { options, marked: others.includes(id) && "in both rows" }),
        ),
        "ten",
      ),
    ];
    return h(
      "div.comparison",
      {},
      tile(collection, id, { options, note: `${measureName(measure)} ${score(value)}` }),
      h(
        "div.rows",
        {},
        row(form === "classes" ? "Labels" : "People", people, machine),
        row("Machine", machine, people),
      ),
    );
  }
  return {
    title: "Queries, worst first",
    layout: "stack",
    step: 3,
    hint: () => "Textures in both rows are outlined.",
    casesOf: (result, isWanted) => result.queries.filter(({ id }) => isWanted(id)),
    draw,
  };
}

function trials(collection) {
  function draw({ people, machine, votes_for, votes_against }, options) {
    const pair = (title, ids) =>
      h(
        "div",
        {},
        h("h3", {}, title),
        grid(
          ids.map((id) => tile(collection, id, { options })),
          "two",
        ),
      );
    const votes = `People chose, ${votes_for} to ${votes_against}`;
    return h("div.disagreement", {}, pair(votes, people), pair("The machine chose", machine));
  }
  return {
    title: "Trials on which people and machine disagree",
    layout: "columns",
    step: 6,
    hint: ({ disagreement_count }) =>
      `${count(disagreement_count, "trial")}, the clearest majority first.`,
    casesOf: (result, isWanted) =>
      result.disagreements.filter(({ people, machine }) => [...people, ...machine].some(isWanted)),
    draw,
  };
}
