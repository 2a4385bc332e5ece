// The one way to take something back. A change is `{apply, revert}`.

import { onClick, partsOf } from "./dom.js";

export class History {
  #done = [];
  #undone = [];

  get last() {
    return this.#done.at(-1);
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  perform(change) {
    this.#undone = [change];
    this.redo();
  }

  undo() {
    this.#undone.push(this.#done.pop());
    this.#undone.at(-1).revert();
    return this.#undone.at(-1);
  }

  redo() {
    this.#done.push(this.#undone.pop());
    this.last.apply();
    return this.last;
  }
}

const bar = partsOf(document.getElementById("undo-bar"));
let losses = new History();

/** Do what loses something, and offer to undo it at the foot of the page. */
export function undoably(message, apply, revert) {
  losses.perform({ message, apply, revert });
  showBar();
}

function showBar() {
  bar.root.hidden = !losses.canUndo;
  bar.message.textContent = losses.last?.message ?? "";
}

onClick(bar.restore, () => {
  losses.undo();
  showBar();
});
onClick(bar.dismiss, () => {
  losses = new History();
  showBar();
});
