// Small helpers over the DOM. Text only ever enters the page as text, never as markup.

import { attempt } from "./notices.js";

const DOUBLE_TAP = { milliseconds: 400, pixels: 30 };

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** The elements under `root` that have a `data-part`, by that name. */
export function partsOf(root) {
  const named = [...root.querySelectorAll("[data-part]")].map((node) => [node.dataset.part, node]);
  return { root, ...Object.fromEntries(named) };
}

export function fromTemplate(name) {
  return partsOf(document.importNode(document.getElementById(`${name}-template`).content.firstElementChild, true));
}

/** Make `nodes` the children, moving as few as it can: a node that moves loses the focus. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

export function setIcon(button, name, label) {
  button.querySelector("use").setAttribute("href", `#icon-${name}`);
  button.ariaLabel = button.title = label;
}

/** Unlike `disabled`, this leaves the keyboard's focus where it is. */
export function enable(button, enabled) {
  button.ariaDisabled = String(!enabled);
}

export function onClick(button, action) {
  button.addEventListener("click", () => button.ariaDisabled === "true" || attempt(action));
}

/** A double click is one action, whichever button its second half lands on, unless that has `data-repeats`. */
export function ignoreDoubleClicks() {
  let [isTouch, last] = [false, {}];
  addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"), true);
  addEventListener(
    "click",
    (event) => {
      if (!event.detail) return; // From the keyboard.
      // Not every touch screen counts taps.
      const isDoubleTap =
        isTouch &&
        event.timeStamp - last.timeStamp < DOUBLE_TAP.milliseconds &&
        Math.hypot(event.x - last.x, event.y - last.y) < DOUBLE_TAP.pixels;
      last = event;
      if ((event.detail > 1 || isDoubleTap) && event.target.closest("button:not([data-repeats]), [type=checkbox]")) {
        event.stopPropagation();
        event.preventDefault();
      }
    },
    true,
  );
}

/** Call `receive` with the files that are chosen in the input. */
export function onChosen(input, receive) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) attempt(() => receive(files));
  });
}

/** Call `receive` with the files that are chosen in a tab, or dropped anywhere while it shows, one lot at a time. */
export function onFiles({ root, choose, files }, receive) {
  let last = Promise.resolve();
  const inTurn = (lot) => (last = last.catch(() => {}).then(() => receive(lot)));
  onClick(choose, () => files.click());
  onChosen(files, inTurn);
  addEventListener("dragover", (event) => {
    event.preventDefault(); // Or the browser would leave the page, to show the file.
    root.classList.add("dragging");
  });
  addEventListener("dragleave", () => root.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    root.classList.remove("dragging");
    if (!root.hidden) attempt(() => inTurn([...event.dataTransfer.files]));
  });
}

export function askBeforeLeaving(hasUnsavedWork) {
  addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
}
