// When the server cannot tell what a file means, it names the field that would settle it.

import { checkbox, explanation, field, fold, select } from "./controls.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";

const LABELS = {
  form: "The file holds",
  values: "Its numbers are",
  part: "Sheet or variable",
  sheet: "Sheet",
  first_number: "The first id is number",
  id_column: "The column that names the textures",
};
const ROLES = `a b c d anchor positive negative odd choice query texture similarity distance rank
  participant group class votes votes_a votes_b`.split(/\s+/);

/** Runs `work(chosen)`, and again with each field that the server asks the user for. */
export async function askingForChoices(work, chosen = {}) {
  try {
    return await work(chosen);
  } catch (error) {
    const question = error.choice && questionFor(error.choice);
    if (!question) throw error;
    const content = [explanation(error), question.controls];
    const entered = await ask("One more thing", content, question.label ?? "Continue");
    return askingForChoices(work, { ...chosen, ...question.read(entered) });
  }
}

/** Its controls, and how to read the request's fields from them. */
function questionFor({ field: name, options }) {
  if (name === "skip_unknown") return { label: "Leave them out", read: () => ({ [name]: true }) };
  if (name === "ids") return idsQuestion();
  if (name === "columns") return columnsQuestion(options);
  if (name === "form") return formQuestion(options);
  if (!options.length) return null;
  return name === "attributes" ? attributesQuestion(options) : oneOf(name, options);
}

function oneOf(name, options) {
  return {
    controls: field(LABELS[name] ?? name, select(options, "", null, { name })),
    read: (entered) => ({ [name]: entered.get(name) }),
  };
}

function formQuestion(forms) {
  const [form, columns] = [oneOf("form", forms), columnsQuestion([])];
  return {
    controls: [form.controls, fold("Say what each column is", columns.controls)],
    read: (entered) => ({ ...form.read(entered), ...columns.read(entered) }),
  };
}

function columnsQuestion(headings) {
  const names = headings.length ? headings : [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `Column ${n}`);
  const role = () => select([["", "not used"], ...ROLES], "", null, { name: "role" });
  const read = (entered) => {
    const places = entered.getAll("role").map((role, place) => [role, String(place + 1)]);
    return { columns: Object.fromEntries(places.filter(([role]) => role)) };
  };
  return {
    controls: h(
      "div.roles",
      {},
      names.map((name) => field(name, role())),
    ),
    read,
  };
}

function attributesQuestion(headings) {
  return {
    controls: h(
      "div",
      {},
      headings.map((value) => checkbox(value, { name: "attribute", value })),
    ),
    read: (entered) => ({ attributes: entered.getAll("attribute") }),
  };
}

function idsQuestion() {
  const lines = h("textarea", { name: "ids", rows: 8, required: true });
  const idsIn = (text) => text.split("\n").map((line) => line.trim());
  return {
    controls: field("The textures' ids in order, one a line", lines),
    read: (entered) => ({ ids: idsIn(entered.get("ids")).filter(Boolean) }),
  };
}
