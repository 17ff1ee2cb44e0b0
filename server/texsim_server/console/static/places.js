// Back returns to a view as it was left: its folds, zoom, scroll and keyboard focus.

history.scrollRestoration = "manual"; // the browser would scroll before the view is drawn

const main = document.querySelector("main");
const all = (selector, area = main) => [...area.querySelectorAll(selector)];
const places = new Map(); // by the `entry` in the history's state
let entryOnShow;

export function notePlace() {
  places.set(entryOnShow, {
    folds: new Map(all("summary").map((title) => [title.textContent, title.parentNode.open])),
    zoom: main.querySelector("input.zoom")?.value,
    offsets: all(".scroller").map((area) => [area.scrollLeft, area.scrollTop]),
    top: scrollY,
    refocus: noteFocus(main),
  });
}

export function restorePlace() {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  entryOnShow = history.state.entry;
  const { folds, zoom, offsets, top = 0, refocus } = places.get(entryOnShow) ?? {};
  for (const title of all("summary")) {
    if (folds?.has(title.textContent)) title.parentNode.open = folds.get(title.textContent);
  }
  const slider = main.querySelector("input.zoom");
  if (slider && zoom) {
    slider.value = zoom;
    slider.dispatchEvent(new Event("input"));
  }
  all(".scroller").forEach((area, place) => area.scrollTo(...(offsets?.[place] ?? [0, 0])));
  scrollTo(0, top);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  refocus?.();
}

/** Gives a function that focuses the same control once `area` has been drawn again. */
export function noteFocus(area) {
  const focused = document.activeElement;
  if (!area.contains(focused)) return () => {};
  const labelOf = (control) => control.ariaLabel ?? control.textContent;
  const [tag, label] = [focused.localName, labelOf(focused)];
  const namesakes = () => all(tag, area).filter((control) => labelOf(control) === label);
  const place = namesakes().indexOf(focused);
  return () => namesakes()[place]?.focus({ preventScroll: true });
}
