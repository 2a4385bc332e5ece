// Runs on the audio thread, and hands over the microphone's sound as 16-bit PCM.

const MESSAGE_SECONDS = 0.08;

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    #block = new Int16Array(Math.round(sampleRate * MESSAGE_SECONDS));
    #filled = 0;

    process([[samples = []]]) {
      for (const sample of samples) {
        this.#block[this.#filled++] = Math.round(Math.max(-1, Math.min(sample, 1)) * 32767);
        if (this.#filled === this.#block.length) {
          this.port.postMessage(this.#block);
          this.#filled = 0;
        }
      }
      return true;
    }
  },
);
