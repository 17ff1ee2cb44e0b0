// Thumbnails are fetched by script, because an <img> cannot send the API key.

import { call, within } from "./api.js";
import { h } from "./dom.js";

const AT_ONCE = 4; // of a browser's six connections, so that a search never waits behind them
const KEPT_MILLISECONDS = 60_000;

const cache = new Map();
const waiting = [];
let loading = 0;

const nearView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearView.unobserve(target);
      waiting.push(target);
    }
    loadWaiting();
  },
  { rootMargin: "300px" },
);

export function thumbnail(collection, id) {
  return lazyPicture(() => fetched(collection, id));
}

/** A square that gets its picture when it comes near the view, or when its `load()` is called. */
export function lazyPicture(fetchBlob) {
  const frame = h("span.thumbnail", {});
  let loaded;
  frame.load = () => (loaded ??= paint(frame, fetchBlob));
  nearView.observe(frame);
  return frame;
}

export function forgetThumbnails() {
  cache.clear();
}

export async function imageOf(blob, alt = "") {
  const image = h("img", { alt, src: URL.createObjectURL(blob), draggable: "false" });
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  URL.revokeObjectURL(image.src);
  return image;
}

function loadWaiting() {
  while (loading < AT_ONCE && waiting.length) {
    const frame = waiting.shift();
    if (!frame.isConnected) continue;
    loading += 1;
    frame.load().then(() => {
      loading -= 1;
      loadWaiting();
    });
  }
}

/** Says whether it could. */
async function paint(frame, fetchBlob) {
  try {
    frame.append(await imageOf(await fetchBlob()));
    return true;
  } catch (error) {
    frame.append(h("small", { title: error.message }, "no image"));
    return false;
  }
}

function fetched(collection, id) {
  const { token } = collection; // a participant knows only this
  const name = `${token ?? collection.name}/${id}`;
  if (!cache.has(name)) {
    const path = token ? "participation/thumbnail" : within(collection, "thumbnail");
    const blob = call("GET", path, { query: { id }, token });
    const forget = () => cache.delete(name);
    blob.then(() => setTimeout(forget, KEPT_MILLISECONDS), forget);
    cache.set(name, blob);
  }
  return cache.get(name);
}
