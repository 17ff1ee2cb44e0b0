// The controls and notices that every page uses.

import { fill, h } from "./dom.js";

/** What the server allows as the name of a collection, a ground truth or an experiment. */
export const NAME = {
  required: true,
  pattern: "[\\p{L}\\p{N}_][\\p{L}\\p{N}_.\\-]{0,63}",
  title: "Letters, digits, dots, dashes and underscores",
};

export function button(label, onclick, kind = "plain") {
  return h(`button.${kind}`, { type: "button", onclick }, label);
}

export function field(label, control) {
  return h("label.field", {}, h("span", {}, label), control);
}

/** `choices` are values, or [value, label] pairs. */
export function select(choices, chosen, onchange, attributes = {}) {
  const options = choices.map((choice) => {
    const [value, label] = Array.isArray(choice) ? choice : [choice, choice];
    return h("option", { value, selected: value === chosen }, label);
  });
  return h(
    "select",
    { onchange: (event) => onchange?.(event.target.value), ...attributes },
    options,
  );
}

export function heading(title, ...tools) {
  return h("div.heading", {}, h("h1", {}, title), h("div.row", {}, tools));
}

export function empty(title, advice, ...actions) {
  return h("div.empty", {}, h("h2", {}, title), h("p", {}, advice), h("div.row", {}, actions));
}

export function problem(error) {
  return h("p.notice.bad", { role: "alert" }, error.message);
}

/** Shows in `slot` what `work` gives, or why it failed. Only the latest work is shown. */
export async function show(slot, work) {
  const turn = (slot.turn = Symbol());
  slot.ariaBusy = "true";
  let content;
  try {
    content = await work();
  } catch (error) {
    content = error.name === "AbortError" ? null : problem(error);
  }
  if (slot.turn !== turn) return;
  slot.ariaBusy = null;
  fill(slot, content);
}

/** A button that waits for its work, and reports in `slot`. */
export function action(label, slot, work, kind) {
  const control = button(label, () => whileBusy(control, slot, work), kind);
  return control;
}

/** A form that gives `work` its named values. */
export function form(label, fields, work) {
  const submit = h("button.primary", {}, label);
  const outcome = h("div.outcome", {});
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(submit, outcome, () => work(Object.fromEntries(new FormData(event.target))));
  };
  return h("form.row", { onsubmit }, fields, submit, outcome);
}

async function whileBusy(control, slot, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true"; // disabling it would lose the keyboard's focus
  await show(slot, work);
  control.ariaBusy = null;
}

export function table(headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((text) => h("th", { scope: "col" }, text)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("div.scroller", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}
