// Parts of a page that follow what others do on the server.

import { pause } from "./api.js";
import { refill, show } from "./controls.js";
import { h } from "./dom.js";

const POLL_MILLISECONDS = 4000;

/** An element that shows `draw(await load())`, and draws again when that data changes. */
export async function live(load, draw, signal) {
  const [trouble, area] = [h("div.outcome", {}), h("div.stack", {})];
  let drawn;

  async function refresh() {
    const data = await load();
    const text = JSON.stringify(data);
    if (text !== drawn) refill(area, await draw(data));
    drawn = text;
  }

  async function poll() {
    await pause(POLL_MILLISECONDS);
    if (signal.aborted) return;
    if (!document.hidden) await show(trouble, refresh);
    poll();
  }

  await refresh();
  poll();
  return h("div.stack", {}, trouble, area);
}
