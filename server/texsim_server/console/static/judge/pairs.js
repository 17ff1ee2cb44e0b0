// Pair of pairs: which two look more alike?

import { button, problem } from "../controls.js";
import { fill, h } from "../dom.js";
import { go } from "../links.js";
import { thumbnail } from "../thumbnails.js";

const SIDES = [
  { label: "The first pair", key: "←" },
  { label: "The second pair", key: "→" },
];

export async function pairTrials({ collection, sitting, save, thanks, onKey }) {
  const { trials, participant } = sitting;
  const stage = h("div.trial", {});
  const trouble = h("div.outcome", {});
  let place = 0;
  let isReady = false; // no answer counts until its four pictures are on show

  const picturesOf = (trial) =>
    trial?.pairs.map((pair) => pair.ids.map((id) => thumbnail(collection, id))) ?? [];
  const load = (pictures) => Promise.all(pictures.flat().map((picture) => picture.load()));

  async function present(next) {
    isReady = false;
    place = next;
    const pictures = picturesOf(trials[place]);
    const isWhole = (await load(pictures)).every(Boolean);
    const again = button("Try again", () => go()); // afresh, without any texture that has gone
    fill(trouble, !isWhole && [problem(new Error("A picture could not be loaded.")), again]);
    const focused = [...stage.querySelectorAll("button")].indexOf(document.activeElement);
    fill(stage, place < trials.length ? question(pictures) : thanks(back));
    if (place < trials.length) stage.querySelectorAll("button")[focused]?.focus();
    isReady = isWhole;
    load(picturesOf(trials[place + 1]));
  }

  async function choose(side) {
    const trial = trials[place];
    if (!isReady || !trial) return;
    isReady = false;
    try {
      await save("answer", { trial: trial.number, pair: trial.pairs[side].ids });
    } catch (error) {
      fill(trouble, problem(error));
      isReady = true;
      return;
    }
    trial.chosen = side;
    await present(place + 1);
  }

  function back() {
    if (isReady && place > 0) present(place - 1);
  }

  function question(pictures) {
    const pairs = SIDES.map(({ label, key }, side) => {
      const pressed = String(trials[place].chosen === side);
      const attributes = {
        type: "button",
        "aria-label": label,
        "aria-pressed": pressed,
        onclick: () => choose(side),
        // A held Enter would also answer the next trial, unseen.
        onkeydown: (event) => event.repeat && event.preventDefault(),
      };
      return h("button.pair", attributes, pictures[side], h("kbd", {}, key));
    });
    return [
      h("h1", {}, "Which pair looks more alike?"),
      h("div.pairs", {}, pairs),
      h(
        "div.row.progress",
        {},
        Object.assign(button("Back", back, "quiet"), { disabled: place === 0, title: "Backspace" }),
        h("progress", { max: trials.length, value: place, "aria-label": "Trials answered" }),
        h(
          "span.muted",
          { role: "status" },
          `${participant}: trial ${place + 1} of ${trials.length}`,
        ),
      ),
      trouble,
    ];
  }

  onKey(
    (key) => ({ arrowleft: () => choose(0), arrowright: () => choose(1), backspace: back })[key],
  );
  const unanswered = trials.findIndex(({ chosen }) => chosen === null);
  await present(unanswered < 0 ? trials.length : unanswered);
  return stage;
}
