// The live meter, and the button that starts and stops it.

import { enable, fromTemplate, onClick, setIcon } from "./dom.js";
import { dye, leans, SIDES, titleOf } from "./labels.js";
import { listen } from "./microphone.js";
import { warn } from "./notices.js";
import { mountLiveModelNote } from "./settings.js";
import { mountTrace } from "./trace.js";
import { clock, hertz, hour } from "./words.js";

const TRACE = { updates: 125, seconds: 20 };
const FLOOR_DB = -70;
const DEAF_DB = -85; // Below the hiss of any microphone that is on.
const DEAF_UPDATES = 19;

export class Meter {
  #tab;
  #parts = fromTemplate("meter");
  #repaint;
  #recent = [];
  #stream;
  #hooks;
  #interruptedAt;

  /**
   * `tab` has the parts `meter` and `toggle`. The hooks are `words(isListening)` and `stopIcon` for the button,
   * `options()` for the stream, `onStart()`, `onUpdate(update, stream)`, `onSamples(samples, stream)`, `onEnd(stream)`,
   * and `offset()` for seconds heard earlier.
   */
  constructor(tab, hooks) {
    [this.#tab, this.#hooks] = [tab, hooks];
    tab.meter.append(this.#parts.root);
    [this.#parts.low.textContent, this.#parts.high.textContent] = SIDES.map(titleOf);
    mountLiveModelNote(this.#parts.liveModel);
    this.#repaint = mountTrace(this.#parts.trace, () => {
      const updates = [...Array(TRACE.updates - this.#recent.length).fill({}), ...this.#recent];
      return {
        scores: updates.map((one) => (leans(one.label) ? one.female_probability : null)),
        pitches: updates.map((one) => one.pitch ?? null),
        start: this.#time - TRACE.seconds,
        span: TRACE.seconds,
      };
    });
    onClick(tab.toggle, () => (this.isListening ? this.stop() : this.#start()));
    this.rest();
  }

  get isListening() {
    return this.#stream !== undefined;
  }

  get #time() {
    return (this.#hooks.offset?.() ?? 0) + (this.#recent.at(-1)?.time ?? 0);
  }

  stop() {
    enable(this.#tab.toggle, false);
    this.#stream.stop();
  }

  /** Show a meter that has heard nothing yet. */
  rest() {
    const { toggle, root } = this.#tab;
    this.#recent = [];
    toggle.lastChild.textContent = this.#hooks.words(this.isListening);
    setIcon(toggle, this.isListening ? this.#hooks.stopIcon : "microphone", toggle.textContent);
    for (const node of [root, this.#tabButton]) node.classList.toggle("listening", this.isListening);
    this.#showVerdict(this.isListening ? "Listening…" : "Microphone off");
    this.#parts.hint.textContent = "";
  }

  get #tabButton() {
    return document.getElementById(`${this.#tab.root.id}-tab`);
  }

  async #start() {
    if (!isSecureContext) throw new Error("Browsers offer the microphone only at localhost or over HTTPS.");
    enable(this.#tab.toggle, false);
    try {
      // Two tabs of the browser would count the same speech twice.
      await navigator.locks.request(this.#tab.root.id, { ifAvailable: true }, (lock) => {
        if (!lock) throw new Error("Another tab of this browser is listening already.");
        return this.#listen();
      });
    } finally {
      enable(this.#tab.toggle, true);
    }
  }

  async #listen() {
    const hooks = this.#hooks;
    const stream = await listen({
      options: hooks.options?.(),
      onUpdate: (update) => this.#show(update),
      onSamples: (samples) => hooks.onSamples?.(samples, stream),
      onTrouble: (cause) => this.#showTrouble(cause),
    });
    [this.#stream, this.#interruptedAt] = [stream, undefined];
    this.#warn(undefined);
    hooks.onStart?.();
    this.rest();
    enable(this.#tab.toggle, true);
    this.#warn(await stream.ended);
    this.#stream = undefined;
    hooks.onEnd(stream);
    this.rest();
  }

  #warn(cause) {
    warn(this.#tab.root.id, cause && `${this.#tabButton.textContent}: ${cause}`);
  }

  #showTrouble(cause) {
    this.#warn(cause);
    if (!cause) return;
    if (this.#recent.length) this.#interruptedAt = Date.now();
    this.#showVerdict("Interrupted");
  }

  #show(update) {
    this.#recent = [...this.#recent.slice(1 - TRACE.updates), update];
    const isDeaf =
      this.#recent.length >= DEAF_UPDATES && this.#recent.slice(-DEAF_UPDATES).every(({ level }) => level < DEAF_DB);
    const resumed = this.#interruptedAt
      ? `Listening was interrupted, and went on at ${hour(this.#interruptedAt)}.`
      : "";
    const hint = isDeaf ? "No sound is coming in. Is the microphone muted?" : resumed;
    if (hint !== this.#parts.hint.textContent) this.#parts.hint.textContent = hint;
    this.#showVerdict(titleOf(update.label), update);
    this.#hooks.onUpdate?.(update, this.#stream);
  }

  #showVerdict(text, { label, female_probability: probability = null, pitch, level = FLOOR_DB } = {}) {
    const parts = this.#parts;
    const decibels = Math.max(FLOOR_DB, Math.min(level, 0));
    dye(parts.swatch, label);
    parts.label.textContent = text;
    parts.dot.hidden = probability === null || !leans(label);
    parts.dot.style.setProperty("--at", probability ?? 0.5);
    parts.pitch.textContent = hertz(pitch);
    parts.time.textContent = clock(this.#time);
    parts.level.ariaValueNow = Math.round(decibels);
    parts.level.style.setProperty("--at", 1 - decibels / FLOOR_DB);
    this.#repaint();
  }
}
