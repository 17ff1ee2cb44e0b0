// Monitors: their checks over time, with the alerts marked.

import { call, listAll, within } from "../api.js";
import { action } from "../controls.js";
import { h } from "../dom.js";
import { go } from "../links.js";
import { measureName, when } from "../wording.js";
import { chart } from "./chart.js";

const LISTED_ALERTS = 5;

export async function monitorPanels(collection, monitors, truth) {
  const panels = await Promise.all(monitors.map((monitor) => monitorPanel(collection, monitor)));
  const isWatched = !truth || monitors.some(({ watch }) => watch.truth === truth);
  return [panels, !isWatched && offer(collection, truth)];
}

async function monitorPanel(collection, { name, firing, baseline }) {
  const path = within(collection, "monitors", name, "checks");
  const checks = await listAll(path);
  const measures = [...new Set(checks.flatMap(({ readings }) => Object.keys(readings)))];
  // A model fitted to the judged textures scores too well on them, so only the change is shown.
  const series = measures
    .filter((measure) => !(baseline[measure] <= 0))
    .map((measure) => ({
      label: measure in baseline ? `${measureName(measure)} ÷ baseline` : measure,
      values: checks.map(({ readings }) =>
        measure in readings ? readings[measure] / (baseline[measure] ?? 1) : null,
      ),
    }));
  const marks = checks.flatMap(({ alert }, place) => (alert ? [{ place, kind: alert }] : []));
  const alerts = checks
    .filter(({ alert }) => alert)
    .slice(-LISTED_ALERTS)
    .toReversed();

  const outcome = h("div.outcome", {});
  const checkNow = action("Check now", outcome, () => call("POST", path).then(() => go()));
  const title = h("h2", {}, `Monitor ${name} `, badge(firing ? "firing" : "healthy"));
  return h(
    "section.card",
    {},
    h("div.heading", {}, title, checkNow),
    outcome,
    checks.length > 0 &&
      chart(
        checks.map(({ time }) => time),
        series,
        marks,
      ),
    alerts.map(({ alert, time, problems }) =>
      h("p.alert", {}, badge(alert), ` ${when(time)} `, problems.join("; ")),
    ),
  );
}

function badge(state) {
  return h(state === "firing" ? "span.badge.bad" : "span.badge.good", {}, state);
}

function offer(collection, truth) {
  const outcome = h("div.outcome", {});
  const body = { name: truth, watch: { truth } };
  const create = () => call("POST", within(collection, "monitors"), { body }).then(() => go());
  return h(
    "section.card",
    {},
    h("h2", {}, "Alerts"),
    h(
      "p.muted",
      {},
      "A monitor scores the default feature after every change, and raises an alert when it agrees less with this truth.",
    ),
    h("div.row", {}, action("Watch this truth", outcome, create), outcome),
  );
}
