// Uploading some files, with progress and a line for each that fails.

import { call, within } from "../api.js";
import { action, button } from "../controls.js";
import { fill, h } from "../dom.js";
import { link } from "../links.js";
import { forgetThumbnails } from "../thumbnails.js";
import { grid, tile } from "../tiles.js";
import { count } from "../wording.js";

const AT_ONCE = 3;
const SHOWN = 24;
const OUTCOMES = {
  created: "added",
  unchanged: "already there",
  replaced: "replaced",
  failed: "failed",
};

let unfinished = 0;
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

/** Starts at once. `skipped` counts the files that were not images. */
export function uploadBatch(collection, uploads, skipped, onFinish) {
  const tally = { created: 0, unchanged: 0, replaced: 0, failed: 0 };
  const queue = uploads.toReversed();
  const bar = h("progress", { max: uploads.length, value: 0, "aria-label": "Upload" });
  const status = h("strong", { role: "status" });
  const stop = button("Stop", () => (queue.length = 0), "quiet");
  const failures = h("ul.failures", {});
  const added = grid([], "small");

  function report() {
    bar.value = Object.values(tally).reduce((sum, each) => sum + each);
    const parts = Object.keys(tally)
      .filter((name) => tally[name])
      .map((name) => `${tally[name]} ${OUTCOMES[name]}`);
    status.textContent = [`${bar.value} of ${count(uploads.length, "file")}`, parts.join(", ")]
      .filter(Boolean)
      .join(": ");
  }

  async function send({ id, file, rivals }, replace) {
    if (rivals.length)
      throw new Error(`it would share the id “${id}” with ${rivals[0].path}: rename one`);
    const request = { query: { id, replace }, body: file };
    if (!file.size) throw new Error("the file is empty");
    const { outcome } = await call("PUT", within(collection, "texture"), request);
    tally[outcome] += 1;
    if (outcome === "replaced") forgetThumbnails();
    if (added.children.length < SHOWN) added.append(tile(collection, id));
  }

  function failure(upload, error) {
    const reason = h("span.reason", {}, error.message);
    const replaces = error.code === "ALREADY_EXISTS";
    const retry = async () => {
      await send(upload, replaces);
      tally.failed -= 1;
      line.remove();
      report();
    };
    const mayRetry = replaces || ["UNAVAILABLE", "RESOURCE_EXHAUSTED"].includes(error.code);
    const remedy = mayRetry && action(replaces ? "Replace it" : "Try again", reason, retry);
    const line = h("li", {}, h("bdi", {}, upload.path), reason, remedy);
    return line;
  }

  async function work() {
    while (queue.length) {
      const upload = queue.pop();
      await send(upload, false).catch((error) => {
        tally.failed += 1;
        failures.append(failure(upload, error));
      });
      report();
    }
  }

  const next = h("span", {}, stop);
  unfinished += 1;
  report();
  Promise.all(Array.from({ length: AT_ONCE }, work)).then(() => {
    unfinished -= 1;
    fill(
      next,
      tally.failed < bar.value &&
        h("a.button.primary", { href: link("search", collection) }, "Search"),
    );
    onFinish();
  });
  const note =
    skipped > 0 && h("p.hint", {}, `Left out: ${count(skipped, "file")}, hidden or not an image.`);
  return h("section.card", {}, h("div.row.progress", {}, bar, status, next), note, failures, added);
}
