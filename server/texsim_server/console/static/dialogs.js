// Questions that need an answer before the work goes on.

import { button } from "./controls.js";
import { h } from "./dom.js";

const REPLACED_TRUTH = "Replacing it deletes its judgements for good.";

/** Gives the FormData of the fields in `content`. Cancel aborts the caller, with no message. */
export function ask(title, content, label, kind = "primary") {
  return new Promise((resolve, reject) => {
    const onsubmit = (event) => {
      event.preventDefault();
      resolve(new FormData(event.target));
      dialog.close();
    };
    const onclose = () => {
      dialog.remove();
      reject(new DOMException("It was cancelled.", "AbortError"));
    };
    const buttons = [button("Cancel", () => dialog.close()), h(`button.${kind}`, {}, label)];
    const body = [h("h2", {}, title), content, h("div.row.answers", {}, buttons)];
    const dialog = h(
      "dialog",
      { "aria-label": title, onclose },
      h("form.stack", { onsubmit }, body),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** Asks before something that cannot be undone. */
export function warn(title, consequence, label, content) {
  return ask(title, [h("p.muted", {}, consequence), content], label, "danger");
}

/** Runs `create(replace)`, and again with the user's leave if a truth has the name. */
export async function askingToReplace(create) {
  try {
    return await create(false);
  } catch (error) {
    if (error.code !== "ALREADY_EXISTS") throw error;
    await warn("Replace it?", `The ${error.message}. ${REPLACED_TRUTH}`, "Replace");
    return create(true);
  }
}
