// One recording: its record, which the browser keeps, and what lasts only for this visit, such as its file.

import { EditedTimeline } from "./edited-timeline.js";
import { fingerprintOf } from "./files.js";
import { announce } from "./notices.js";
import { Player } from "./player.js";
import { bytesOf, info, overview } from "./server.js";
import { setting } from "./settings.js";
import { shareInWords } from "./tally.js";
import { undoably } from "./undo.js";
import { length } from "./words.js";

const AT_ONCE = 2;
const SAME_LENGTH = 0.25; // Seconds.
let running = 0; // Those that wait included.
const waiting = [];

/**
 * A record has a `name` and a `fingerprint` of its file; then an `error`, or a `document` (the timeline's JSON) with
 * `peaks`, `tracks` and `playsInTime`. `exported` is the signature of the corrections that have been saved to a file.
 */
export class Recording {
  #store;
  #document;
  #timeline;
  #cancel;
  file;
  progress; // `{stage, done}` while the server works on it.
  onProgress = () => {};
  player = new Player(() => ({ ...this.record, file: this.file, part: this.#part, duration: this.timeline.duration }));

  constructor(store, id) {
    [this.#store, this.id] = [store, id];
  }

  get record() {
    return this.#store.get(this.id);
  }

  get timeline() {
    const document = this.record?.document;
    if (document && document !== this.#document)
      [this.#document, this.#timeline] = [document, new EditedTimeline(document)];
    return document && this.#timeline;
  }

  /** Why it has no timeline, unless one is on its way. */
  get failure() {
    return this.timeline || this.progress ? undefined : (this.record.error ?? "Its analysis has not finished.");
  }

  get track() {
    return this.timeline?.settings.track ?? this.record.tracks?.find((track) => track.is_default)?.index;
  }

  get isUnsaved() {
    return !["", undefined, this.record.exported].includes(this.timeline?.signature);
  }

  get followsSettings() {
    return this.timeline.model.name === setting("model") && this.timeline.settings.min_pause === setting("min_pause");
  }

  get #part() {
    const { channel, end } = this.timeline?.settings ?? {};
    return { track: this.track, channel, end };
  }

  update(changes) {
    this.#store.update(this.id, changes);
  }

  /** Keep the timeline as it now is. */
  saveCorrections() {
    this.#document = this.timeline.toJSON();
    this.update({ document: this.#document });
  }

  /** Change the record in a way that would lose corrections, if there are any. */
  replace(changes, message) {
    const before = Object.fromEntries(Object.keys(changes).map((name) => [name, this.record[name]]));
    const setTo = (fields) => () => {
      this.player.pause();
      this.update(fields);
    };
    if (this.timeline?.signature || this.timeline?.unlisted) undoably(message, setTo(changes), setTo(before));
    else setTo(changes)();
  }

  /** With the present settings. Corrections stay, unless they are of another track. */
  async analyse(track = this.track) {
    let result;
    try {
      const options = { model: setting("model"), min_pause: setting("min_pause") };
      result = await this.#ask({ file: this.file, ...this.#part, track, ...options });
    } catch (error) {
      if (!this.record || error.name === "AbortError") return;
      if (this.timeline) throw new Error(`${this.record.name}: ${error.message}`);
      this.update({ error: error.message });
      return announce(`${this.record.name}: ${error.message}`);
    }
    if (this.timeline && track === this.track && !this.timeline.unlisted) {
      const timeline = new EditedTimeline(result.document);
      timeline.adopt(this.timeline);
      this.update({ ...result, document: timeline.toJSON() });
    } else this.replace(result, `The new timeline of ${this.record.name} lacks your corrections.`);
    announce(`${this.record.name}: ${shareInWords(this.timeline.seconds)}.`);
  }

  /** Take the file that the timeline was made from. Throws if it is another. `isGuess`: only its name says so. */
  async attach(file, isGuess = false) {
    const fingerprint = await fingerprintOf(file);
    if (this.timeline && !this.record.fingerprint) {
      const { document, ...sound } = await this.#ask({ file, ...this.#part, model: info.live_model.name });
      if (Math.abs(document.duration - this.timeline.duration) > SAME_LENGTH)
        throw new Error(`It lasts ${length(document.duration)}, and the timeline ${length(this.timeline.duration)}.`);
      if (isGuess && !this.timeline.resembles(new EditedTimeline(document))) return;
      this.file = file;
      this.update({ ...sound, fingerprint });
    } else if (this.timeline && fingerprint !== this.record.fingerprint) {
      throw new Error("This is not the file that was analysed.");
    } else {
      this.file = file;
      this.update({ fingerprint, ...(!this.timeline && { name: file.name }) });
      if (this.failure) this.analyse();
    }
  }

  stop() {
    this.#cancel?.abort();
    if (this.player.isWanted) this.player.pause();
  }

  /** Wait for a turn, and return the fields of the record that the server's answer gives. */
  async #ask(fields) {
    this.#cancel?.abort();
    const { signal } = (this.#cancel = new AbortController());
    const report = (stage, done) => {
      if (signal !== this.#cancel.signal) return;
      this.progress = stage && { stage, done };
      this.onProgress();
    };
    report("Waiting", 0);
    if (running++ >= AT_ONCE) await new Promise((resolve) => waiting.push(resolve));
    try {
      const { timeline, peaks, tracks, plays_in_time } = await overview(fields, signal, report);
      if (!timeline.segments.length) throw new Error("The file holds no audio.");
      return { document: timeline, peaks: bytesOf(peaks), tracks, playsInTime: plays_in_time };
    } finally {
      running--;
      waiting.shift()?.();
      report(undefined);
    }
  }
}
