// What a take's record holds, and how far to trust it. A record holds no audio.

import { bytesOf, post } from "./server.js";
import { setting } from "./settings.js";
import { modelName } from "./words.js";

export const LONGEST_TAKE = 300; // Seconds.
const FORMAT_VERSION = 2;
const ENOUGH_SPEECH = 2;
const QUIET_DB = -45;
const NOT_TAKES = "This is not a file of takes that this page exported.";

/** The fields `clip`, `is_sung`, `level`, `resonance`, `position`, `model`, and the curves `score` and `pitch`. */
export async function judge(file) {
  return (await post("take", { file, model: setting("model") })).json();
}

/** Why a take gets no result, as `{title, advice}`, if it gets none. A figure beside the advice would be believed. */
export function flawOf({ clip, level }) {
  if (clip.female_probability === null)
    return {
      title: "No speech",
      advice: "No speech was heard. Check the microphone, move closer, and say a whole sentence.",
    };
  if (level !== null && level < QUIET_DB)
    return {
      title: "Too quiet",
      advice: "This take is too quiet to judge. Move closer to the microphone, or turn up its level.",
    };
  if (clip.speech_seconds < ENOUGH_SPEECH)
    return { title: "Too short", advice: "This take is too short to judge. Speak for a few seconds." };
}

export function curvesOf({ score, pitch, clip }) {
  return {
    scores: Array.from(bytesOf(score), (value) => (value ? (value - 1) / 254 : null)),
    pitches: Array.from(new Uint16Array(bytesOf(pitch).buffer), (value) => value || null),
    start: 0,
    span: clip.duration,
  };
}

export function tableRow(take) {
  const { name, time, clip, model, resonance, position, is_sung } = take;
  const flaw = flawOf(take);
  const row = {
    name,
    time,
    ...clip,
    model: modelName(model),
    resonance,
    position,
    sung: is_sung,
    advice: flaw?.advice,
  };
  return flaw
    ? { ...row, label: null, female_probability: null, median_f0: null, resonance: null, position: null }
    : row;
}

export function takesFile(takes) {
  return new Blob([JSON.stringify({ format_version: FORMAT_VERSION, takes })], { type: "application/json" });
}

/** The records in a file of any format so far. The first had no ids, and no resonance. */
export function parseTakes(text) {
  let stored;
  try {
    stored = JSON.parse(text);
    if (stored.format_version <= FORMAT_VERSION) return stored.takes.map(migrated).map(checked);
  } catch {
    // Whatever is wrong with it, the message below is the one that helps.
  }
  throw new Error(stored?.format_version > FORMAT_VERSION ? "These takes need a newer voxtally." : NOT_TAKES);
}

function migrated(take, added) {
  return { id: `${take.time} ${added} ${take.name}`, added, is_sung: false, resonance: null, position: null, ...take };
}

function checked(take) {
  const { id, name, time, clip, model, level, resonance, position } = take;
  const isWhole =
    [id, name, clip.label, model.name].every((text) => typeof text === "string") &&
    [take.added, Date.parse(time), clip.speech_seconds, clip.duration].every(Number.isFinite) &&
    [clip.female_probability, clip.median_f0, level, resonance, position].every(
      (one) => one === null || Number.isFinite(one),
    );
  if (!isWhole || Math.max(curvesOf(take).pitches.length / 25, clip.duration) > LONGEST_TAKE + 1)
    throw new Error(NOT_TAKES);
  return take;
}
