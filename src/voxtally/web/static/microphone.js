// The microphone, sent to the server's live stream.

import { liveSocket } from "./server.js";

// These filters change a voice, and take distant speakers for noise.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const MOST_UNSENT_BYTES = 8 << 20;
const LOST = "The server has stopped, or is too busy to listen. Try again.";
const CAUSES = {
  NotAllowedError: "The microphone is blocked. Allow it in the browser's settings for this page, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

/**
 * Start listening. Resolves to `{sampleRate, stop, ended}`, where `ended` settles after the last update,
 * with the cause if the stream broke off.
 */
export async function listen({ onUpdate, onSamples }) {
  if (!isSecureContext) throw new Error("Browsers offer the microphone only at localhost or over HTTPS.");
  const media = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED }).catch((error) => {
    throw new Error(CAUSES[error.name] ?? `The microphone cannot be opened: ${error.message}`);
  });
  const [track] = media.getTracks();
  const context = new AudioContext();
  await context.audioWorklet.addModule("static/capture.js").catch(() => {
    track.stop();
    context.close();
    throw new Error(LOST);
  });
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  const socket = liveSocket(context.sampleRate);
  const awake = navigator.wakeLock?.request().catch(() => {}); // A computer that dozes off stops counting.
  let cause;

  function release() {
    capture.port.onmessage = null;
    track.stop();
    if (context.state !== "closed") context.close().catch(() => {});
    awake?.then((lock) => lock?.release());
  }

  function stop(reason) {
    cause ??= reason;
    release();
    if (socket.readyState === WebSocket.OPEN) socket.send("finish");
    else socket.close();
  }

  capture.port.onmessage = ({ data }) => {
    socket.send(data);
    onSamples?.(data);
    if (socket.bufferedAmount > MOST_UNSENT_BYTES) stop("The server cannot keep up with the microphone.");
  };
  track.onended = () => stop("The microphone was unplugged or switched off.");
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.detail) cause = message.detail;
    else onUpdate(message);
  };
  const ended = new Promise((resolve) => {
    socket.onclose = ({ code }) => {
      release();
      resolve(cause ?? (code === 1000 ? undefined : LOST));
    };
  });
  await Promise.race([ended, new Promise((resolve) => (socket.onopen = resolve))]);
  if (socket.readyState === WebSocket.OPEN) context.createMediaStreamSource(media).connect(capture);
  return { sampleRate: context.sampleRate, stop: () => stop(), ended };
}
