// Uploading some files, with progress and a line for each that needs attention.

import { call, within } from "../api.js";
import { button, linkButton, listFold, notice, problem, show } from "../controls.js";
import { fill, h } from "../dom.js";
import { announceChange, updateTexture } from "../library/changes.js";
import { link } from "../links.js";
import { forgetThumbnails } from "../thumbnails.js";
import { grid, tile } from "../tiles.js";
import { count } from "../wording.js";
import { applyCatalogue } from "./catalogue.js";
import { Clashes } from "./clashes.js";

const AT_ONCE = 3;
const SHOWN = 24;
const PASSING_ERRORS = ["UNAVAILABLE", "RESOURCE_EXHAUSTED"];
const STATES = {
  created: "added",
  unchanged: "already there",
  replaced: "replaced",
  kept: "kept as stored",
  clashing: "to decide",
  unsent: "not sent",
  failed: "failed",
};

let unfinished = 0;
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

/** Starts at once. `skipped` describes the files that were left out. */
export function uploadBatch(collection, { uploads, skipped }, { metadata, catalogue }) {
  const states = new Map(); // of each upload that has had its turn
  const tally = Object.fromEntries(Object.keys(STATES).map((name) => [name, 0]));
  let queue = []; // the next is at its end
  let unsent = [];
  const sent = new Set(); // ids
  const bar = h("progress", { max: uploads.length, value: 0, "aria-label": "Upload" });
  const status = h("strong", { role: "status" });
  const [next, outage, catalogued] = [h("span", {}), h("div.stack", {}), h("div.stack", {})];
  const failures = h("ul.failures", {});
  const added = grid([], "small");
  const clashes = new Clashes(collection, {
    replace: (upload) => send(upload, true),
    keep: (upload) => record(upload, "kept"),
  });

  function record(upload, state) {
    if (states.has(upload)) tally[states.get(upload)] -= 1;
    states.set(upload, state);
    tally[state] += 1;
    const parts = Object.keys(STATES)
      .filter((name) => tally[name])
      .map((name) => `${tally[name]} ${STATES[name]}`);
    bar.value = states.size - tally.unsent;
    status.textContent = `${bar.value} of ${count(uploads.length, "file")}: ${parts.join(", ")}`;
  }

  async function send(upload, replace) {
    const { id, file, rival } = upload;
    if (rival) throw new Error(`it would share the id “${id}” with ${rival.path}: rename one`);
    const { outcome } = await call("PUT", within(collection, "texture"), {
      query: { id, replace },
      body: file,
    });
    if (Object.keys(metadata).length) await updateTexture(collection, { id, metadata });
    if (outcome === "replaced") forgetThumbnails();
    if (added.children.length < SHOWN) added.append(tile(collection, id));
    sent.add(id);
    record(upload, outcome);
  }

  function setAside(upload, error) {
    if (error.code === "ALREADY_EXISTS") {
      clashes.add(upload);
      record(upload, "clashing");
    } else if (error.needsKey || PASSING_ERRORS.includes(error.code)) {
      fill(outage, problem(error));
      stop();
      holdBack(upload); // after the others, in case this file is the cause
    } else {
      failures.append(h("li", {}, h("bdi", {}, upload.path), h("span.reason", {}, error.message)));
      record(upload, "failed");
    }
  }

  function holdBack(upload) {
    unsent.push(upload);
    record(upload, "unsent");
  }

  function stop() {
    while (queue.length) holdBack(queue.pop());
  }

  async function work() {
    while (queue.length) {
      const upload = queue.pop();
      await send(upload, false).catch((error) => setAside(upload, error));
    }
  }

  async function offerCatalogue() {
    const notApplied = (error) => [
      error.name !== "AbortError" && problem(error),
      notice([`“${catalogue.file.name}” was not applied. `, button("Try again", offerCatalogue)]),
    ];
    await show(catalogued, () => applyCatalogue(collection, catalogue, sent).catch(notApplied));
  }

  async function run(waiting) {
    [queue, unsent] = [waiting.toReversed(), []];
    fill(outage);
    fill(next, button("Stop", stop, "quiet"));
    unfinished += 1;
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    if (unsent.length) {
      const resend = () => run(unsent);
      fill(next, button(`Send the other ${unsent.length}`, resend, "primary"));
      fill(catalogued, catalogue && notice(`“${catalogue.file.name}” waits for the other files.`));
    } else {
      const search = linkButton("Search", link("search", collection), "primary");
      fill(next, added.children.length > 0 && search);
      if (catalogue) await offerCatalogue();
    }
    unfinished -= 1;
    announceChange();
  }

  forgetThumbnails(); // a clash must show the image that is stored at this moment
  status.textContent = `0 of ${count(uploads.length, "file")}`;
  run(uploads);
  return h(
    "section.card",
    {},
    h("div.row.progress", {}, bar, status, next),
    outage,
    listFold(`Left out: ${count(skipped.length, "file")}`, skipped),
    clashes.element,
    failures,
    catalogued,
    added,
  );
}
