// Asks for an API key.

import { call, key } from "./api.js";
import { empty, field, form } from "./controls.js";
import { h } from "./dom.js";
import { go } from "./links.js";

export function keyPage() {
  const input = h("input", {
    name: "secret",
    type: "password",
    required: true,
    autofocus: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "A key has no spaces or accented letters",
  });
  const enter = async ({ secret }) => {
    key.set(secret.trim());
    try {
      await call("GET", "collections");
    } catch (error) {
      key.forget();
      throw error.code === "UNAUTHENTICATED" ? new Error("That key is not valid here.") : error;
    }
    go();
  };
  return empty(
    "This server needs an API key",
    "Ask whoever runs it. The key is kept until you close this tab.",
    form("Continue", field("API key", input), enter),
  );
}
