// Choosing part of the query, by dragging or with the arrow keys.

import { h, setStyle } from "../dom.js";

const SMALLEST = 0.03; // anything less is a click
const STEP = 0.05;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HELP = "Region. Arrow keys move it, with Shift they resize it, and Escape clears it.";

/** A finger draws only while `takesFingers()`. */
export function regionPicker(search, image, takesFingers) {
  const outline = h("div.outline", {});
  const area = h(
    "div.region",
    { tabindex: 0, role: "application", "aria-label": HELP },
    image,
    outline,
  );
  let region, start;

  function draw(next) {
    region = next;
    outline.hidden = !region;
    const [left, top, width, height] = (region ?? []).map((part) => `${100 * part}%`);
    if (region) setStyle(outline, { left, top, width, height });
  }

  function commit() {
    const next = region && Math.min(region[2], region[3]) >= SMALLEST ? rounded(region) : null;
    draw(next);
    if (next?.join() !== search.region?.join()) search.change({ region: next });
  }

  function pointOf(event) {
    const { left, top, width, height } = image.getBoundingClientRect();
    return [
      clamp((event.clientX - left) / width, 0, 1),
      clamp((event.clientY - top) / height, 0, 1),
    ];
  }

  area.onpointerdown = (event) => {
    if (event.button !== 0 || (event.pointerType === "touch" && !takesFingers())) return;
    area.setPointerCapture(event.pointerId);
    start = pointOf(event);
    draw(null);
  };
  area.onpointermove = (event) => start && draw(between(start, pointOf(event)));
  area.onlostpointercapture = () => {
    if (!start) return;
    start = null;
    commit();
  };
  area.onkeydown = (event) => {
    if (event.key === "Escape") draw(null);
    if (!MOVES[event.key]) return;
    event.preventDefault();
    draw(region ? nudged(region, MOVES[event.key], event.shiftKey) : [0.25, 0.25, 0.5, 0.5]);
  };
  area.onkeyup = (event) => (event.key === "Escape" || MOVES[event.key]) && commit();
  search.watch(() => draw(search.region));
  return area;
}

function between([x1, y1], [x2, y2]) {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
}

function nudged([x, y, width, height], [across, down], resizes) {
  const [dx, dy] = [across * STEP, down * STEP];
  if (resizes) return [x, y, clamp(width + dx, STEP, 1 - x), clamp(height + dy, STEP, 1 - y)];
  return [clamp(x + dx, 0, 1 - width), clamp(y + dy, 0, 1 - height), width, height];
}

/** Rounds the edges and not the sides, so that it stays inside the image. */
function rounded([x, y, width, height]) {
  const [left, top, right, bottom] = [x, y, x + width, y + height].map((at) =>
    Math.round(1000 * at),
  );
  return [left, top, right - left, bottom - top].map((part) => part / 1000);
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
