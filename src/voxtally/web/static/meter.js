// The live meter, and the button that starts and stops it.

import { complain, enable, fromTemplate, onClick, setIcon } from "./dom.js";
import { listen } from "./microphone.js";
import { mountTrace } from "./trace.js";
import { clock, hertz, NAMES, NOTHING } from "./words.js";

const TRACE_UPDATES = 125; // 20 seconds.
const FLOOR_DB = -70;
const DEAF_DB = -85; // Below the hiss of any microphone that is on.
const DEAF_UPDATES = 19;

/** Fill in a label and its place between male and female. */
export function mountVerdict(parts) {
  const scale = fromTemplate("scale");
  parts.scale.append(scale.root);
  return (label, probability, text = NAMES[label]) => {
    parts.swatch.dataset.label = label;
    parts.label.textContent = text;
    scale.dot.hidden = probability === null;
    scale.dot.style.setProperty("--at", probability ?? 0.5);
  };
}

export class Meter {
  #tab;
  #parts = fromTemplate("meter");
  #showVerdict = mountVerdict(this.#parts);
  #repaint;
  #recent = [];
  #stream;
  #options;

  /**
   * `tab` has the parts `meter` and `toggle`. The options are `words(isListening)` and `stopIcon` for the button,
   * `onUpdate(update)`, `onSamples(samples)`, `onEnd(sampleRate)`, and `offset()` for seconds heard earlier.
   */
  constructor(tab, options) {
    [this.#tab, this.#options] = [tab, options];
    tab.meter.append(this.#parts.root);
    this.#repaint = mountTrace(this.#parts.trace, () => {
      const updates = [...Array(TRACE_UPDATES - this.#recent.length).fill({}), ...this.#recent];
      return {
        scores: updates.map((one) => one.female_probability ?? null),
        pitches: updates.map((one) => one.pitch ?? null),
      };
    });
    onClick(tab.toggle, () => (this.isListening ? this.stop() : this.#start()));
    this.clear();
  }

  get isListening() {
    return this.#stream !== undefined;
  }

  stop() {
    enable(this.#tab.toggle, false);
    this.#stream.stop();
  }

  clear() {
    this.#recent = [];
    this.#parts.time.textContent = clock(this.#options.offset?.() ?? 0);
    this.#repaint();
    this.#showState();
  }

  async #start() {
    enable(this.#tab.toggle, false);
    try {
      this.#stream = await listen({ onUpdate: (update) => this.#show(update), onSamples: this.#options.onSamples });
    } finally {
      this.clear();
    }
    const cause = await this.#stream.ended;
    const { sampleRate } = this.#stream;
    this.#stream = undefined;
    this.#options.onEnd(sampleRate);
    this.#showState();
    if (cause) complain(cause);
  }

  #showState() {
    const { toggle, root } = this.#tab;
    toggle.lastChild.textContent = this.#options.words(this.isListening);
    setIcon(toggle, this.isListening ? this.#options.stopIcon : "microphone", toggle.textContent);
    enable(toggle, true);
    document.getElementById(`${root.id}-tab`).classList.toggle("listening", this.isListening);
    this.#showVerdict("silence", null, this.isListening ? "Listening…" : "Microphone off");
    this.#parts.pitch.textContent = NOTHING;
    this.#parts.hint.textContent = "";
    this.#showLevel(FLOOR_DB);
  }

  #show(update) {
    this.#recent = [...this.#recent.slice(1 - TRACE_UPDATES), update];
    const isDeaf =
      this.#recent.length >= DEAF_UPDATES && this.#recent.slice(-DEAF_UPDATES).every(({ level }) => level < DEAF_DB);
    const hint = isDeaf ? "No sound is coming in. Is the microphone muted?" : "";
    if (hint !== this.#parts.hint.textContent) this.#parts.hint.textContent = hint;
    this.#showVerdict(update.label, update.female_probability);
    this.#parts.pitch.textContent = hertz(update.pitch);
    this.#parts.time.textContent = clock((this.#options.offset?.() ?? 0) + update.time);
    this.#showLevel(Math.max(FLOOR_DB, Math.min(update.level, 0)));
    this.#repaint();
    this.#options.onUpdate(update);
  }

  #showLevel(decibels) {
    this.#parts.level.ariaValueNow = Math.round(decibels);
    this.#parts.level.style.setProperty("--at", 1 - decibels / FLOOR_DB);
  }
}
