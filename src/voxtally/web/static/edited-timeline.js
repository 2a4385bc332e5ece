// A timeline with a user's corrections, each of which can be undone.

import { sumSeconds } from "./tally.js";

const SHORTEST = 0.02; // Seconds on either side of a split.

export class EditedTimeline {
  #document;
  #undone = []; // For each correction, the arguments of the splice that takes it back.
  hasUnsavedChanges = false;

  constructor(document) {
    this.#document = document;
    this.segments = document.segments.map((segment) => ({ ...segment, heard: segment.label }));
    this.seconds = document.seconds;
    this.duration = document.duration;
    this.damagedSeconds = document.damaged_seconds;
  }

  get canUndo() {
    return this.#undone.length > 0;
  }

  /** The index of the segment that holds this time. */
  indexAt(time) {
    let [low, high] = [0, this.segments.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.segments[middle].end <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  relabel(time, label) {
    const index = this.indexAt(time);
    if (this.segments[index].label !== label) this.#replace(index, { ...this.segments[index], label });
  }

  canSplit(time) {
    const { start, end } = this.segments[this.indexAt(time)];
    return time - start >= SHORTEST && end - time >= SHORTEST;
  }

  split(time) {
    const index = this.indexAt(time);
    const at = Math.floor(time * 1000) / 1000;
    if (this.canSplit(time))
      this.#replace(index, { ...this.segments[index], end: at }, { ...this.segments[index], start: at });
  }

  /** Takes back the last correction, and returns the segment as it was before. */
  undo() {
    const [index, count, segment] = this.#undone.pop();
    this.#splice(index, count, segment);
    return segment;
  }

  /** What /api/export takes. The model's probability is left out where it would contradict the user. */
  toJSON() {
    const segments = this.segments.map(({ heard, ...segment }) =>
      [heard, "unsure"].includes(segment.label) ? segment : { ...segment, female_probability: null },
    );
    const corrected = this.segments.filter(({ label, heard }) => label !== heard).length;
    const settings = { ...this.#document.settings, ...(corrected && { corrected_segments: corrected }) };
    return { ...this.#document, settings, segments };
  }

  #replace(index, ...segments) {
    this.#undone.push([index, segments.length, this.segments[index]]);
    this.#splice(index, 1, ...segments);
  }

  #splice(...change) {
    this.segments.splice(...change);
    this.seconds = sumSeconds(this.segments.map(({ start, end, label }) => ({ [label]: end - start })));
    this.hasUnsavedChanges = this.canUndo;
  }
}
