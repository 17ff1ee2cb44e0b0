// A place to drop, paste or pick files.

import { button } from "./controls.js";
import { h } from "./dom.js";

/** A button that opens the file chooser. `take` gets an array of files. */
export function filePicker(label, attributes, take, kind) {
  const onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  };
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  return [button(label, () => input.click(), kind), input];
}

/** Until `signal` ends, gives `take` the DataTransfer of files dropped or pasted anywhere. */
export function acceptFiles(take, signal) {
  const light = (on) => document.body.classList.toggle("dropping", on);
  const offer = (event, transfer) => {
    light(false);
    if (!transfer.files.length) return;
    event.preventDefault();
    take(transfer);
  };
  addEventListener("dragover", (event) => light(event.dataTransfer.types.includes("Files")), {
    signal,
  });
  addEventListener("dragleave", () => light(false), { signal });
  addEventListener("drop", (event) => offer(event, event.dataTransfer), { signal });
  addEventListener("paste", (event) => offer(event, event.clipboardData), { signal });
}

export function dropzone(title, advice, ...pickers) {
  return h(
    "div.dropzone",
    {},
    h("h1", {}, title),
    h("p.muted", {}, advice),
    h("div.row", {}, pickers),
  );
}
