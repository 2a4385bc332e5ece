// A timeline with a user's corrections. It is made from, and turns back into, the JSON of /api/export.

import { leans, SIDES, SPEECH_LABELS } from "./labels.js";
import { sumSeconds } from "./tally.js";
import { History } from "./undo.js";

const SHORTEST = 0.02; // Seconds on either side of a split.
const LIKENESS = { moments: 200, least: 0.8 };

export class EditedTimeline {
  #document;
  #seconds;
  unlisted; // Corrections that the JSON counts without saying where they are.
  history = new History(); // Each change has the `time` at which it was made.

  constructor({ segments, corrected_from: originals = [], ...document }) {
    const { corrected_segments: corrected = 0, ...settings } = document.settings;
    const byStart = new Map(originals.map((original) => [original.start, original]));
    this.#document = { ...document, settings };
    this.unlisted = Math.max(corrected - originals.length, 0);
    this.segments = segments.map((segment) => {
      const { label, female_probability } = byStart.get(segment.start) ?? segment;
      return { ...segment, heard: label, female_probability };
    });
    Object.assign(this, { settings, model: document.model, duration: document.duration });
    this.damagedSeconds = document.damaged_seconds;
  }

  get seconds() {
    return (this.#seconds ??= sumSeconds(this.segments.map(({ start, end, label }) => ({ [label]: end - start }))));
  }

  /** The segments whose label is not the one that the model `heard`. */
  get corrections() {
    return this.segments.filter(({ label, heard }) => label !== heard);
  }

  /** Equal for equal corrections, and empty for none. */
  get signature() {
    return this.corrections.map(({ start, end, label }) => `${start} ${end} ${label}`).join();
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

  /** Whether the model heard much the same in both. A station's daily recordings share their name and length. */
  resembles(other) {
    const heardAt = (timeline, time) => timeline.segments[timeline.indexAt(time)].heard;
    const times = Array.from({ length: LIKENESS.moments }, (_, at) => (at / LIKENESS.moments) * this.duration);
    return times.filter((time) => heardAt(this, time) === heardAt(other, time)).length >= LIKENESS.least * times.length;
  }

  /** Uncorrected speech, from the least certain on: the segment that follows `last` in that order, or the first. */
  nextDoubt(last) {
    const margin = (segment) => Math.abs(segment.female_probability - 0.5);
    const compare = (one, other) => margin(one) - margin(other) || one.start - other.start;
    const doubts = this.segments
      .filter(({ label, heard, female_probability }) => label === heard && leans(label) && female_probability !== null)
      .sort(compare);
    return (last && doubts.find((segment) => compare(segment, last) > 0)) ?? doubts[0];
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
    const at = Math.floor(time * 1000 + 1e-6) / 1000;
    if (this.canSplit(time))
      this.#replace(index, { ...this.segments[index], end: at }, { ...this.segments[index], start: at });
  }

  /** Make the corrections of another timeline of the same sound. */
  adopt(other) {
    for (const { start, end, label } of other.corrections) {
      this.split(start);
      this.split(end);
      const last = this.indexAt(end - SHORTEST / 2);
      for (let index = this.indexAt(start + SHORTEST / 2); index <= last; index++)
        this.relabel(this.segments[index].start, label);
    }
  }

  /** The model's probability is left out where it would contradict the user. */
  toJSON() {
    const segments = this.segments.map(({ heard, ...segment }) => {
      const agrees =
        segment.label === heard || (SPEECH_LABELS.includes(segment.label) && !SIDES.includes(segment.label));
      return agrees ? segment : { ...segment, female_probability: null };
    });
    const originals = this.corrections.map(({ heard, ...segment }) => ({ ...segment, label: heard }));
    const corrected = originals.length + this.unlisted;
    const settings = { ...this.settings, ...(corrected && { corrected_segments: corrected }) };
    return { ...this.#document, settings, segments, corrected_from: originals };
  }

  #replace(index, ...segments) {
    const before = this.segments[index];
    const splice = (count, ...others) => {
      this.segments.splice(index, count, ...others);
      this.#seconds = undefined;
    };
    this.history.perform({
      time: segments.at(-1).start,
      apply: () => splice(1, ...segments),
      revert: () => splice(segments.length, before),
    });
  }
}
