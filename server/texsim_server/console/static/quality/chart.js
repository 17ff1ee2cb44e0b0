// A line chart of successive readings, evenly spaced.

import { h, svg } from "../dom.js";
import { score, when } from "../wording.js";

const [WIDTH, HEIGHT, LEFT, MARGIN, FOOT] = [520, 190, 46, 14, 28];
const MAX_DOTS = 60;
const COLOURS = 6;

/** `series`: [{label, values, note}], with a value or a gap for each time. `marks`: [{place, kind}]. */
export function chart(times, series, marks = []) {
  const values = series.flatMap((each) => each.values).filter((value) => value != null);
  const least = Math.min(...values, 1);
  const low = Math.floor(10 * least - (least < 0.1 ? 0 : 0.2)) / 10;
  const high = Math.ceil(10 * Math.max(...values, low + 0.1)) / 10;
  const x = (place) => LEFT + ((WIDTH - LEFT - MARGIN) * (place + 0.5)) / times.length;
  const y = (value) => MARGIN + ((HEIGHT - MARGIN - FOOT) * (high - value)) / (high - low);

  const rules = [low, (low + high) / 2, high].map((value) => [
    svg("line", { class: "rule", x1: LEFT, x2: WIDTH - MARGIN, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(2)),
  ]);
  const dates = [
    svg("text", { x: LEFT, y: HEIGHT - 6 }, when(times[0])),
    times.length > 1 &&
      svg("text", { x: WIDTH - MARGIN, y: HEIGHT - 6, "text-anchor": "end" }, when(times.at(-1))),
  ];
  const flags = marks.map(({ place, kind }) =>
    svg(
      "g",
      { class: `mark ${kind}` },
      svg("title", {}, `${kind}, ${when(times[place])}`),
      svg("line", { x1: x(place), x2: x(place), y1: MARGIN, y2: HEIGHT - FOOT }),
      svg("path", { d: `M${x(place) - 6} 2h12l-6 10z` }),
    ),
  );
  const lines = series.map(({ label, values }, number) => {
    const points = values.flatMap((value, place) => (value == null ? [] : [{ value, place }]));
    const dot = ({ value, place }) =>
      svg(
        "circle",
        { cx: x(place), cy: y(value), r: 3.5 },
        svg("title", {}, `${label}: ${score(value)}, ${when(times[place])}`),
      );
    const path = points.map(({ value, place }) => `${x(place)},${y(value)}`).join(" ");
    return svg(
      "g",
      { class: colour(number) },
      svg("polyline", { points: path }),
      points.length <= MAX_DOTS && points.map(dot),
    );
  });
  const legend = series.map(({ label, values, note }, number) =>
    h(
      "span",
      { class: colour(number) },
      `${label} `,
      h("span.note", {}, score(values.findLast((value) => value != null)), note),
    ),
  );
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": "Scores over time",
  };
  return h(
    "figure.chart",
    {},
    svg("svg", attributes, rules, dates, flags, lines),
    h("figcaption.row", {}, legend),
  );
}

function colour(number) {
  return `series series-${number % COLOURS} ${number < COLOURS ? "solid" : "dashed"}`;
}
