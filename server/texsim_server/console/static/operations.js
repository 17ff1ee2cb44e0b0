// Following long work on the server.

import { ApiError, call, listAll, pause } from "./api.js";
import { action } from "./controls.js";
import { fill, h } from "./dom.js";

const POLL_MILLISECONDS = 300;
const TITLES = { train: "Training", undo: "Undoing the training", update: "Changing features" };

/** The collection's operations, oldest first. */
export function operationsOf(collection, signal) {
  return listAll("operations", { query: { collection: collection.name }, signal });
}

/** Shows its progress in `slot`, and gives the operation once it has succeeded. */
export async function follow(operation, slot, signal) {
  const path = `operations/${encodeURIComponent(operation.name)}`;
  const title = h("strong", {}, TITLES[operation.kind]);
  const bar = h("progress", { "aria-label": "Progress" });
  const stage = h("span.muted", { role: "status" });
  const refusal = h("div.outcome", {});
  const cancel = action("Cancel", refusal, () => call("POST", `${path}/cancel`), "quiet");
  fill(slot, h("div.row.progress", {}, title, bar, stage, cancel, refusal));
  while (operation.state === "running") {
    const { completed, total } = operation;
    if (total) bar.value = completed / total;
    else bar.removeAttribute("value");
    stage.textContent = total ? `${operation.stage} ${completed} of ${total}` : operation.stage;
    await pause(POLL_MILLISECONDS);
    operation = await call("GET", path, { signal }).catch((error) => {
      if (error.code !== "UNAVAILABLE") throw error;
      return { ...operation, stage: error.message, total: 0 }; // it may well be going on
    });
  }
  if (operation.state === "succeeded") return operation;
  throw new ApiError(operation.error ?? { message: "It was cancelled." });
}
