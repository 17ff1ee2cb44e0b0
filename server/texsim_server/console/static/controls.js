// The controls and notices that every page uses.

import { call, key } from "./api.js";
import { fill, h } from "./dom.js";
import { go } from "./links.js";
import { noteFocus } from "./places.js";

/** What the server allows as the name of a collection, a ground truth or an experiment. */
export const NAME = {
  required: true,
  pattern: "[\\p{L}\\p{N}_][\\p{L}\\p{N}_.\\-]{0,63}",
  title: "Letters, digits, dots, dashes and underscores",
};

export function button(label, onclick, kind = "plain") {
  return h(`button.${kind}`, { type: "button", onclick }, label);
}

export function linkButton(label, href, kind = "plain") {
  return h(`a.button.${kind}`, { href }, label);
}

export function removableChip(text, remove, picture) {
  const attributes = { "aria-label": `Remove: ${text}`, onclick: remove };
  return h("button.chip.on", attributes, picture, h("bdi", {}, text), " ×");
}

export function checkbox(label, attributes) {
  return h("label.checkbox", {}, h("input", { type: "checkbox", ...attributes }), label);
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

export function card(title, advice, ...content) {
  return h("section.card", {}, h("h2", {}, title), h("p.muted", {}, advice), content);
}

export function fold(title, ...content) {
  return h("details", {}, h("summary", {}, title), content);
}

/** Nothing if there are no `lines`. A few are shown unfolded. */
export function listFold(title, lines) {
  if (!lines.length) return null;
  const details = fold(
    title,
    h(
      "ul.lines",
      {},
      lines.map((line) => h("li", {}, line)),
    ),
  );
  details.open = lines.length <= 5;
  return details;
}

export function empty(title, advice, ...actions) {
  return h("div.empty", {}, h("h2", {}, title), h("p", {}, advice), h("div.row", {}, actions));
}

/** `tone` is "plain", "good" or "bad". */
export function notice(content, tone = "plain") {
  return h(`p.notice.${tone}`, { role: tone === "bad" && "alert" }, content);
}

export function problem(error) {
  const askForKey = () => {
    key.forget();
    go();
  };
  const remedy = error.needsKey && [" ", button("Enter a key", askForKey)];
  return explanation(error, "bad", remedy);
}

/** The server's message, shown with a capital unless it starts with an id or a file's name. */
export function explanation({ message }, tone, ...more) {
  const element = notice([message, more], tone);
  element.classList.toggle("sentence", /^[a-z]+ /.test(message));
  return element;
}

/** As `fill`, but the control that had the keyboard's focus keeps it. */
export function refill(area, ...content) {
  const refocus = noteFocus(area);
  fill(area, content);
  refocus();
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
  refill(slot, content);
}

/** A button that waits for its work, and reports in `slot`. */
export function action(label, slot, work, kind) {
  const control = button(label, () => whileBusy(control, slot, work), kind);
  return control;
}

/** A button that saves the file at `path`, under the name that the server gives it. */
export function downloader(label, slot, path, query, kind) {
  const download = async () => {
    const file = await call("GET", path, { query });
    const href = URL.createObjectURL(file);
    h("a", { href, download: file.name }).click();
    URL.revokeObjectURL(href);
  };
  return action(label, slot, download, kind);
}

/** A form that gives `work` its named values. */
export function form(label, fields, work) {
  const submit = h("button.primary", {}, label);
  const outcome = h("div.outcome", {});
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(submit, outcome, () => work(Object.fromEntries(new FormData(event.target))));
  };
  const oninput = () => fill(outcome); // it was about other values
  return h("form.row", { onsubmit, oninput }, fields, submit, outcome);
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
