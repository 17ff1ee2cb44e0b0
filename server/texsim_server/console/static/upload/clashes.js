// Uploads whose id has a different image already. Each shows both pictures, and waits.

import { call, within } from "../api.js";
import { action } from "../controls.js";
import { warn } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { lazyPicture, thumbnail } from "../thumbnails.js";
import { count } from "../wording.js";

export class Clashes {
  #collection;
  #remedies;
  #undecided = new Set();
  #list = h("ul.clashes", {});
  element = h("div", {});

  /** `remedies` are `replace(upload)` and `keep(upload)`. */
  constructor(collection, remedies) {
    this.#collection = collection;
    this.#remedies = remedies;
  }

  add(upload) {
    const { replace, keep } = this.#remedies;
    const stored = thumbnail(this.#collection, upload.id);
    const fresh = lazyPicture(() =>
      call("POST", within(this.#collection, "preview"), { body: upload.file }),
    );
    const [choices, outcome] = [h("div.row", {}), h("div.outcome", {})];
    // The row stays where it is, so that no other row's button comes under the pointer.
    const decide = async (remedy, verdict) => {
      await stored.load();
      await remedy(upload);
      this.#undecided.delete(replaceIt);
      choices.style.minHeight = `${choices.offsetHeight}px`;
      fill(choices, h("span.badge", {}, verdict));
    };
    const replaceIt = () => decide(replace, "replaced");
    this.#undecided.add(replaceIt);
    fill(
      choices,
      action("Replace it", outcome, replaceIt),
      action("Keep the stored one", outcome, () => decide(keep, "kept"), "quiet"),
    );

    const figure = (picture, caption) =>
      h("figure", {}, picture, h("figcaption.hint", {}, caption));
    const about = h("div", {}, h("bdi", {}, upload.path), choices, outcome);
    this.#list.append(h("li", {}, figure(stored, "Stored"), figure(fresh, "New"), about));
    if (!this.#list.parentNode) fill(this.element, this.#heading(), this.#list);
  }

  #heading() {
    const outcome = h("div.outcome", {});
    const replaceAll = async () => {
      const undecided = [...this.#undecided];
      if (!undecided.length) return;
      const loss = "The stored images are deleted for good. Their metadata stays.";
      await warn(`Replace ${count(undecided.length, "image")}?`, loss, "Replace");
      for (const replaceIt of undecided) {
        if (this.#undecided.has(replaceIt)) await replaceIt();
      }
    };
    const title = h("h2", {}, "These names have a different image already");
    return [
      h("div.heading", {}, title, action("Replace all", outcome, replaceAll, "quiet")),
      outcome,
    ];
  }
}
