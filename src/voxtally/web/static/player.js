// Plays one file from any point. The position can be moved before, or without, any sound being loaded.

import { post } from "./server.js";

const TOLERANCE = 0.3; // Seconds by which the browser's idea of the length may differ.

export class Player {
  #audio = new Audio();
  #cancel = new AbortController();
  #file;
  #duration;
  #onChange;
  #loaded;
  #segment;
  time = 0;
  isWanted = false; // True from the press of Play, and so before `isPlaying` is.

  /** A `duration` of NaN says that the browser's own timing must not be trusted. */
  constructor(file, duration, onChange) {
    [this.#file, this.#duration, this.#onChange] = [file, duration, onChange];
    this.#audio.onended = () => this.#finish();
    this.#audio.ontimeupdate = () => this.#advance(); // A hidden tab gets no animation frames.
  }

  get isPlaying() {
    return this.isWanted && !this.#audio.paused;
  }

  /** Play on from the position, or play one segment and return to its start. */
  async play(segment) {
    [this.#segment, this.isWanted] = [segment, true];
    if (segment) this.time = segment.start;
    this.#onChange();
    try {
      await (this.#loaded ??= this.#load());
      if (!this.isWanted) return;
      const wasPaused = this.#audio.paused;
      this.#audio.currentTime = this.time;
      await this.#audio.play();
      if (wasPaused) this.#animate();
    } catch (error) {
      if (error.name !== "AbortError") {
        this.#loaded = undefined;
        this.pause();
      }
      throw error;
    }
  }

  pause() {
    this.isWanted = false;
    this.#audio.pause();
    this.#onChange();
  }

  seek(time) {
    [this.#segment, this.time] = [undefined, time];
    if (this.isPlaying) this.#audio.currentTime = time;
    this.#onChange();
  }

  close() {
    this.#onChange = () => {};
    this.pause();
    this.#cancel.abort();
    URL.revokeObjectURL(this.#audio.src);
  }

  async #load() {
    if ((await this.#open(this.#file)) && Math.abs(this.#audio.duration - this.#duration) < TOLERANCE) return;
    const copy = await post("playable", { file: this.#file }, this.#cancel.signal);
    if (!(await this.#open(await copy.blob()))) throw new Error(`${this.#file.name} cannot be played in this browser.`);
  }

  #open(blob) {
    URL.revokeObjectURL(this.#audio.src);
    return new Promise((resolve) => {
      this.#audio.onloadedmetadata = () => resolve(true);
      this.#audio.onerror = () => resolve(false);
      this.#audio.src = URL.createObjectURL(blob);
    });
  }

  #animate() {
    this.#advance();
    if (this.isPlaying) requestAnimationFrame(() => this.#animate());
  }

  #advance() {
    if (!this.isPlaying) return;
    if (this.#audio.currentTime >= this.#segment?.end) return this.#finish();
    this.time = Math.max(this.time, this.#audio.currentTime); // The browser rounds a seek down.
    this.#onChange();
  }

  #finish() {
    this.time = this.#segment?.start ?? 0;
    this.pause();
  }
}
