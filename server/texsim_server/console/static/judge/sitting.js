// An experiment as a participant sees it. Ids are never shown, since they could sway a judgement.

import { call } from "../api.js";
import { action, button, empty, field, form } from "../controls.js";
import { h } from "../dom.js";
import { go, link } from "../links.js";
import { groupingBoard } from "./grouping.js";
import { pairTrials } from "./pairs.js";

const INVITATION = "texsim-link.join.";

export async function sittingPage({ params, signal }) {
  const token = encodeURI(params.get("token") ?? ""); // a mangled one must still fit in a header
  if (token.startsWith(INVITATION)) return joinPage(token);
  let sitting;
  try {
    sitting = await call("GET", "participation/sitting", { token, signal });
  } catch (error) {
    if (error.code === "UNAVAILABLE") throw error;
    return empty("This experiment cannot be opened", error.message);
  }
  const save = (route, body) =>
    call("PUT", `participation/${route}`, { token, body }).catch((error) => {
      throw new Error(`That was not saved. ${error.message}`);
    });
  const thanks = (review) =>
    empty(
      `Thank you, ${sitting.participant}`,
      "Your answers are saved. You can close this page.",
      button("Go back to them", review),
    );
  const draw = sitting.kind === "grouping" ? groupingBoard : pairTrials;
  const listen = (actionFor) => onKey(actionFor, signal);
  return draw({ collection: { token }, sitting, save, thanks, onKey: listen, signal });
}

function joinPage(invitation) {
  const input = h("input", { name: "participant", required: true, maxlength: 64, autofocus: true });
  const join = async (body) => {
    const { token } = await call("POST", "participation/join", { token: invitation, body });
    go(link("take-part", null, { token }));
  };
  return empty(
    "Which textures look alike?",
    "Your answers are saved as you go. The next page is yours alone: bookmark it to carry on later.",
    form("Start", field("Your name", input), join),
  );
}

/** The address that a token opens, with a button that copies it. */
export function tokenLink(label, token) {
  const value = new URL(link("take-part", null, { token }), location).href;
  const input = h("input.address", { value, readonly: true, onfocus: () => input.select() });
  const outcome = h("div.outcome", {});
  const copy = async () => {
    input.select();
    // Browsers give a page the clipboard only over TLS or on localhost.
    await navigator.clipboard?.writeText(value);
    return h("p.hint", {}, navigator.clipboard ? "Copied." : "Press Ctrl+C to copy it.");
  };
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const reach =
    "It opens only on this computer. For others, open the console at an address that they can reach.";
  return [
    h("div.row", {}, field(label, input), action("Copy", outcome, copy), outcome),
    isLocal && h("p.hint", {}, reach),
  ];
}

/** `actionFor(key)` gives what a plain press of that key does, if anything. */
function onKey(actionFor, signal) {
  const listener = (event) => {
    if (
      event.repeat ||
      event.altKey ||
      event.ctrlKey ||
      event.metaKey ||
      event.target.closest("select, dialog")
    )
      return;
    const action = actionFor(event.key.toLowerCase());
    if (!action) return;
    event.preventDefault();
    action();
  };
  addEventListener("keydown", listener, { signal });
}
