// Ticking textures, and the bar that tags or deletes the ticked ones.

import { action, button, notice, refill } from "../controls.js";
import { fill, h } from "../dom.js";
import { link } from "../links.js";
import { tile } from "../tiles.js";
import { count } from "../wording.js";
import { deleteTextures, tagTextures } from "./changes.js";

const NOTICE_MILLISECONDS = 10_000;

// It lasts while the user turns pages or looks at a texture, and ends with any other listing.
let kept = { listing: "", ids: new Set() };

const outcome = h("div.outcome", { role: "status" }); // outlives the page that a change redraws

addEventListener("collectiondelete", () => kept.ids.clear());

export function untick(id) {
  kept.ids.delete(id);
}

export class Selection {
  /** What to add to the warning before these ids are deleted, if anything. */
  cautionFor = (ids) => null;
  #collection;
  #lastTicked;
  #tools = h("div.row", {});
  bar = h("section.selection", { "aria-label": "Selection" }, this.#tools, outcome);

  constructor(collection) {
    this.#collection = collection;
  }

  /** `listing` names the textures that are being chosen from. */
  keepFor(listing) {
    if (kept.listing !== listing) {
      kept = { listing, ids: new Set() };
      fill(outcome);
    }
    this.#drawTools();
  }

  /** Unticks all but these, which are the ones on offer. */
  limitTo(ids) {
    kept.ids = kept.ids.intersection(new Set(ids));
    this.#drawTools();
  }

  set(ids, isSelected) {
    for (const id of ids) {
      if (isSelected) kept.ids.add(id);
      else kept.ids.delete(id);
    }
    for (const box of boxes()) box.checked = kept.ids.has(box.value);
    fill(outcome);
    this.#drawTools();
  }

  /** A link to the texture's page, with a box to tick. Shift ticks all since the last. */
  tile(id, note) {
    const onclick = ({ target, shiftKey }) => {
      const ids = boxes().map((box) => box.value);
      const from = shiftKey && ids.includes(this.#lastTicked) ? this.#lastTicked : id;
      const places = [ids.indexOf(from), ids.indexOf(id)];
      this.#lastTicked = id;
      this.set(ids.slice(Math.min(...places), Math.max(...places) + 1), target.checked);
    };
    const box = { type: "checkbox", value: id, checked: kept.ids.has(id), onclick };
    return h(
      "div.cell",
      {},
      tile(this.#collection, id, { note, href: link("texture", this.#collection, { id }) }),
      h("input.tick", { ...box, "aria-label": `Select ${id}` }),
    );
  }

  #drawTools() {
    const clear = () => this.set([...kept.ids], false);
    const tool = (label, change, done) =>
      action(label, outcome, async () => {
        const ids = [...kept.ids];
        await change(this.#collection, ids);
        clear();
        const report = notice(`${done} ${count(ids.length, "texture")}.`, "good");
        setTimeout(() => report.remove(), NOTICE_MILLISECONDS);
        return report;
      });
    const remove = (collection, ids) => deleteTextures(collection, ids, this.cautionFor(ids));
    const tools = [
      h("strong", {}, `${kept.ids.size.toLocaleString("en")} selected`),
      tool("Tag", tagTextures, "Tagged"),
      tool("Delete", remove, "Deleted"),
      button("Clear", clear, "quiet"),
    ];
    refill(this.#tools, kept.ids.size > 0 && tools);
  }
}

function boxes() {
  return [...document.querySelectorAll("input.tick")];
}
