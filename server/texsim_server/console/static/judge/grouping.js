// Free grouping: sort the textures into as many groups as you like.

import { action, button, heading, show } from "../controls.js";
import { ask } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { thumbnail } from "../thumbnails.js";
import { grid, zoomSlider } from "../tiles.js";
import { count } from "../wording.js";
import { Arrangement } from "./arrangement.js";

export function groupingBoard({ collection, sitting, save, thanks, onKey, signal }) {
  const arrangement = new Arrangement(sitting, save);
  const selected = new Set();
  const tiles = new Map(sitting.ids.map((id, place) => [id, selectable(id, place)]));
  const page = h("div", {});
  const board = h("div.board", {});
  const saved = h("div.outcome", { role: "status" });
  const advice = h("div.outcome.hint", {}); // apart from `saved`, where a failure must stay

  function selectable(id, place) {
    const setSelected = (on) => {
      if (on) selected.add(id);
      else selected.delete(id);
      tiles.get(id).ariaPressed = on;
    };
    const ondragstart = (event) => {
      event.dataTransfer.setData("text/plain", "texture"); // Firefox starts no drag without data
      setSelected(true);
    };
    const onclick = () => setSelected(!selected.has(id));
    const labels = { "aria-label": `Texture ${place + 1}`, "aria-pressed": "false" };
    return h(
      "button.tile",
      { type: "button", draggable: "true", onclick, ondragstart, ...labels },
      thumbnail(collection, id),
    );
  }

  function moveTo(target) {
    fill(advice, !selected.size && "Select some textures first.");
    if (!selected.size) return;
    arrangement.move([...selected], target);
    for (const id of selected) tiles.get(id).ariaPressed = false;
    selected.clear();
    drawBoard();
    board.querySelector(".tile").focus({ preventScroll: true });
    show(saved, () =>
      arrangement.store().then(() => h("p.hint", {}, `Saved for ${sitting.participant}.`)),
    );
  }

  function tray(title, ids, target, label, key) {
    const ondrop = () => selected.size && moveTo(target);
    const mover = button([label, key && h("kbd", {}, key)], () => moveTo(target));
    const textures =
      ids.length > 0 &&
      grid(
        ids.map((id) => tiles.get(id)),
        target === null ? "pool" : "small",
      );
    return h(
      "section.card.tray",
      { "aria-label": title, ondrop },
      h("div.heading", {}, h("h2", {}, title), mover),
      textures,
    );
  }

  function drawBoard() {
    const { groups } = arrangement;
    const unplaced = arrangement.unplaced();
    const trays = groups.map((ids, place) =>
      tray(`Group ${place + 1}`, ids, place, "Move here", place < 9 && place + 1),
    );
    const scrolled = [...board.children].map((column) => column.scrollTop);
    fill(
      board,
      tray(`${unplaced.length} to sort`, unplaced, null, "Put back", "U"),
      h("div.stack.groups", {}, tray("New group", [], groups.length, "Group them", "G"), trays),
    );
    scrolled.forEach((top, place) => (board.children[place].scrollTop = top));
  }

  async function finish() {
    const left = arrangement.unplaced().length;
    if (!arrangement.groups.length) throw new Error("Make at least one group first.");
    const effect = `The ${count(left, "texture")} left will count as like no other.`;
    if (left) await ask("Finish now?", h("p.muted", {}, effect), "Finish");
    await arrangement.store({ finishing: true });
    fill(page, thanks(open));
  }

  function open() {
    drawBoard();
    fill(
      page,
      heading(
        "Group the textures that look alike",
        advice,
        saved,
        zoomSlider(board),
        action("Finish", saved, finish, "primary"),
      ),
      h(
        "p.muted",
        {},
        "Select some, then group them, or drag them. Make as many groups as you like, of any size.",
      ),
      board,
    );
  }

  addEventListener("beforeunload", (event) => arrangement.isSaved() || event.preventDefault(), {
    signal,
  });
  onKey((key) => {
    const { groups } = arrangement;
    const numbered = groups.map((_, place) => [String(place + 1), place]);
    const targets = new Map([...numbered, ["g", groups.length], ["u", null]]);
    return board.isConnected && targets.has(key) && (() => moveTo(targets.get(key)));
  });
  if (arrangement.finished) fill(page, thanks(open));
  else open();
  return page;
}
