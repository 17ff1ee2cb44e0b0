// One participant's answers, for the researcher to look at. Nothing here changes them.

import { call, within } from "../api.js";
import { action, heading, linkButton, table } from "../controls.js";
import { h } from "../dom.js";
import { link } from "../links.js";
import { grid, tile } from "../tiles.js";
import { tokenLink } from "./sitting.js";

export async function answersPage({ collection, params, signal }) {
  const experiment = params.get("experiment");
  const query = { participant: params.get("participant") };
  const path = within(collection, "experiments", experiment);
  const { participant, kind, trials, arrangement } = await call("GET", `${path}/sitting`, {
    query,
    signal,
  });
  const tiles = ({ ids }) =>
    grid(
      ids.map((id) => tile(collection, id)),
      "small",
    );
  const answers = trials
    .filter(({ chosen }) => chosen !== null)
    .map(({ pairs, chosen }) => [tiles(pairs[chosen]), tiles(pairs[1 - chosen])]);
  const groups = arrangement.groups.map((group, place) => [place + 1, tiles(group)]);
  const outcome = h("div.outcome", {});
  const theirLink = async () => {
    const { token } = await call("POST", `${path}/invitation`, { query });
    return tokenLink(`The link with which ${participant} carries on`, token);
  };
  return h(
    "div.stack.narrow",
    {},
    heading(
      `Answers of ${participant}`,
      action("Show their link", outcome, theirLink, "quiet"),
      linkButton("See the experiment", link("judge", collection, { experiment })),
    ),
    outcome,
    kind === "grouping"
      ? table(["Group", "Textures"], groups)
      : table(["More alike", "Less alike"], answers),
  );
}
