// Every monitor of the collection: its checks over time, with the alerts marked.

import { call, listAll, within } from "../api.js";
import { action, button, card, field, form, NAME, notice, select } from "../controls.js";
import { warn } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { go } from "../links.js";
import { live } from "../polling.js";
import { score, when } from "../wording.js";
import { chart } from "./chart.js";
import { measureName } from "./measures.js";

const LISTED_ALERTS = 5;
const READINGS = new Map([
  ["present", "judged textures still there"],
  ["index-recall", "recall of the index"],
  ["kept-hits", "good hits that real searches keep"],
  ["copied-hits", "top 10 taken by near copies"],
  ["unjudged-hits", "top 10 taken by unjudged textures"],
  ["empty-results", "searches that found nothing"],
  ["top-distance", "distance to the top hit"],
  ["query-drift", "drift of the queries"],
]);

/** `alarms` names those that fire, and belongs at the top of the page. */
export async function monitorSections(collection, signal) {
  const alarms = h("div.stack", {});
  const draw = async (monitors) => {
    fill(alarms, monitors.filter(({ firing }) => firing).map(alarm));
    const ordered = monitors.toSorted((a, b) => b.firing - a.firing);
    const panels = await Promise.all(ordered.map((each) => monitorPanel(collection, each, signal)));
    return h("div.columns", {}, panels);
  };
  const [panels, truths] = await Promise.all([
    live(() => listAll(within(collection, "monitors"), { signal }), draw, signal),
    listAll(within(collection, "truths"), { signal }),
  ]);
  return { alarms, panels: [panels, monitorAdder(collection, truths)] };
}

function alarm({ name, firing_since, last_check }) {
  const since = firing_since ? ` since ${when(firing_since)}` : "";
  const text = `Monitor ${name} is firing${since}: ${last_check.problems.join("; ")} `;
  const reveal = () => document.getElementById(`monitor-${name}`).scrollIntoView();
  return notice([text, button("Show it", reveal, "chip")], "bad");
}

async function monitorPanel(collection, { name, watch, firing, baseline, last_check }, signal) {
  const path = within(collection, "monitors", name);
  const checks = await listAll(`${path}/checks`, { signal });
  const alerts = checks
    .filter(({ alert }) => alert)
    .slice(-LISTED_ALERTS)
    .toReversed();
  const outcome = h("div.outcome", {});
  const about = [
    watch.truth && `Against “${watch.truth}”`,
    last_check?.feature,
    last_check && `checked ${when(last_check.time)}`,
  ];
  return h(
    "section.card.monitor",
    { id: `monitor-${name}`, "aria-label": `Monitor ${name}` },
    h("h2", {}, `Monitor ${name} `, badge(firing ? "firing" : "healthy")),
    h("p.hint", {}, about.filter(Boolean).join(" · ")),
    checks.some(({ readings }) => Object.keys(readings).length) && readingsChart(checks, baseline),
    alerts.map(({ alert, time, problems }) =>
      h(
        "p.alert",
        {},
        badge(alert),
        ` ${when(time)} `,
        problems.length > 0 && `At that time: ${problems.join("; ")}`,
      ),
    ),
    h("div.row", {}, monitorActions(name, path, outcome), outcome),
  );
}

function readingsChart(checks, baseline) {
  const measures = [...new Set(checks.flatMap(({ readings }) => Object.keys(readings)))];
  const series = measures.map((measure) => ({
    label: READINGS.get(measure) ?? measureName(measure),
    values: checks.map(({ readings }) => readings[measure]),
    note: measure in baseline && `, baseline ${score(baseline[measure])}`,
  }));
  const marks = checks.flatMap(({ alert }, place) => (alert ? [{ place, kind: alert }] : []));
  return chart(
    checks.map(({ time }) => time),
    series,
    marks,
  );
}

function monitorActions(name, path, outcome) {
  const check = (query) => call("POST", `${path}/checks`, { query }).then(() => go());
  const rebaseline = async () => {
    const effect = "Today's readings become the normal ones, so any fall until now stops counting.";
    await warn(`Rebaseline ${name}?`, effect, "Rebaseline");
    await check({ rebaseline: true });
  };
  const remove = async () => {
    await warn(`Delete the monitor ${name}?`, "Its history goes with it.", "Delete");
    await call("DELETE", path);
    go();
  };
  return [
    action("Check now", outcome, () => check({})),
    action("Rebaseline", outcome, rebaseline),
    action("Delete", outcome, remove, "quiet"),
  ];
}

function badge(state) {
  return h(state === "firing" ? "span.badge.bad" : "span.badge.good", {}, state);
}

function monitorAdder(collection, truths) {
  const choices = [
    ...truths.map(({ name }) => [name, `agreement with “${name}”`]),
    ["", "traffic alone"],
  ];
  const fields = [
    field("What to watch", select(choices, choices[0][0], null, { name: "truth" })),
    field(
      "Name of the monitor",
      h("input", { ...NAME, name: "name", required: false, placeholder: "optional" }),
    ),
  ];
  const create = async ({ name, truth }) => {
    const body = { name: name || truth || "traffic", watch: { truth } };
    await call("POST", within(collection, "monitors"), { body });
    go();
  };
  const about =
    "A monitor checks the default ranker after every change, and raises an alert when searches get worse.";
  return card("Add a monitor", about, form("Watch", fields, create));
}
