// The microphone, sent to the server's live stream.

import { LiveStream } from "./live-stream.js";
import { UNREACHABLE } from "./server.js";

// These filters change a voice, and take distant speakers for noise.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const LATE = 3000; // Milliseconds without sound.
const SUSPENDED =
  "The browser has stopped passing on the microphone, so nothing is heard. A click on the page may help.";
const CAUSES = {
  NotAllowedError: "The microphone is blocked. Allow it in the browser's settings for this page, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

/**
 * Start listening. Resolves to `{sampleRate, elapsed, stop, ended}`, where `elapsed()` is the seconds that the clock
 * has run since the first sound, and `ended` settles after the last update, with the cause if it broke off.
 * `onTrouble` gets what is wrong, or nothing, twice a second. Listening goes on by itself once that has passed.
 */
export async function listen({ options, onUpdate, onSamples, onTrouble }) {
  const media = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED }).catch((error) => {
    throw new Error(CAUSES[error.name] ?? `The microphone cannot be opened: ${error.message}`);
  });
  const [track] = media.getTracks();
  const context = new AudioContext();
  await context.audioWorklet.addModule("static/capture.js").catch(() => {
    track.stop();
    context.close();
    throw new Error(UNREACHABLE);
  });
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  const letSleep = keepAwake();
  let [firstHeard, lastHeard, stoppedAt, end] = [undefined, Date.now()];
  const ended = new Promise((resolve) => (end = resolve));

  const stream = new LiveStream({ ...options, sample_rate: context.sampleRate }, onUpdate, (cause) => {
    if (stoppedAt) return;
    const isSuspended = context.state !== "running";
    if (isSuspended) context.resume().catch(() => {});
    if ((isSuspended && firstHeard) || Date.now() - lastHeard > LATE) onTrouble(SUSPENDED);
    else onTrouble(cause && `${cause} The microphone is still on, and up to 10 minutes will be caught up with.`);
  });

  async function stop(cause) {
    if (stoppedAt) return;
    [stoppedAt, capture.port.onmessage] = [Date.now(), null];
    track.stop();
    context.close().catch(() => {});
    letSleep();
    await stream.finish();
    end(cause);
  }

  capture.port.onmessage = ({ data }) => {
    firstHeard ??= Date.now();
    lastHeard = Date.now();
    stream.push(data);
    onSamples?.(data);
  };
  track.onended = () => stop("The microphone was unplugged or switched off, so listening has stopped.");
  context.createMediaStreamSource(media).connect(capture);
  const elapsed = () => (firstHeard ? ((stoppedAt ?? Date.now()) - firstHeard) / 1000 : 0);
  return { sampleRate: context.sampleRate, elapsed, stop: () => stop(), ended };
}

/** A computer that dozes off stops counting. Returns the function that lets it sleep again. */
function keepAwake() {
  const locks = [];
  // The browser takes the lock away whenever the page is hidden.
  const take = () => document.hidden || locks.push(navigator.wakeLock?.request().catch(() => {}));
  document.addEventListener("visibilitychange", take);
  take();
  return () => {
    document.removeEventListener("visibilitychange", take);
    for (const lock of locks) lock?.then((held) => held?.release());
  };
}
