// Plays one file from any point. The position can be moved before, or without, any sound being loaded.

import { post } from "./server.js";

const TOLERANCE = 0.3; // Seconds by which the browser's idea of the length may differ.
let current; // Only one plays at a time.

export class Player {
  #audio = new Audio();
  #describe;
  #loaded;
  #loadedPart;
  #segment;
  time = 0;
  isWanted = false; // True from the press of Play, and so before `isPlaying` is.
  onChange = () => {};

  /**
   * `describe()` gives `{file, part, duration, playsInTime}`, where `part` holds the fields that choose a track.
   * Unless the browser plays the file in time with its timeline, the server's copy is played.
   */
  constructor(describe) {
    this.#describe = describe;
    this.#audio.onended = () => this.#finish();
    this.#audio.ontimeupdate = () => this.#advance(); // A hidden tab gets no animation frames.
  }

  get isPlaying() {
    return this.isWanted && !this.#audio.paused;
  }

  /** Play on from the position, or play one segment and return to its start. */
  async play(segment) {
    if (current !== this) current?.pause();
    [current, this.#segment, this.isWanted] = [this, segment, true];
    if (segment) this.time = segment.start;
    this.onChange();
    try {
      const source = this.#describe();
      if (JSON.stringify(source.part) !== this.#loadedPart) this.#loaded = undefined;
      this.#loadedPart = JSON.stringify(source.part);
      const loaded = (this.#loaded ??= this.#load(source));
      await loaded;
      if (!this.isWanted || loaded !== this.#loaded) return;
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

  toggle() {
    return this.isWanted ? this.pause() : this.play();
  }

  pause() {
    this.isWanted = false;
    this.#audio.pause();
    this.onChange();
  }

  seek(time) {
    [this.#segment, this.time] = [undefined, time];
    if (this.isPlaying) this.#audio.currentTime = time;
    this.onChange();
  }

  async #load({ file, part, duration, playsInTime }) {
    if (playsInTime && (await this.#open(file)) && Math.abs(this.#audio.duration - duration) < TOLERANCE) return;
    const copy = await (await post("playable", { file, ...part })).blob();
    if (JSON.stringify(part) !== this.#loadedPart) return; // Another track has been chosen meanwhile.
    if (!(await this.#open(copy))) throw new Error(`${file.name} cannot be played in this browser.`);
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
    this.onChange();
  }

  #finish() {
    this.time = this.#segment?.start ?? 0;
    this.pause();
  }
}
