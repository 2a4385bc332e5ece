// One take of a person's own voice: judging it, advising on it and showing it.

import { download, fromTemplate, onClick, setIcon } from "./dom.js";
import { mountVerdict } from "./meter.js";
import { Player } from "./player.js";
import { bytesOf, overview, post } from "./server.js";
import { mountTrace } from "./trace.js";
import { hertz, leaning, length } from "./words.js";

export const LONGEST_TAKE = 300; // Seconds.
const ENOUGH_SPEECH = 2;
const QUIET_DB = -45;

/** All that is shown of a take, and may be remembered. It holds no audio. */
export async function judgeTake(file) {
  const fields = { file, end: LONGEST_TAKE };
  const [clip, { level, score, pitch }] = await Promise.all([
    post("classify", fields).then((answer) => answer.json()),
    overview(fields),
  ]);
  return { clip, level, score, pitch };
}

export function adviceOn({ clip, level }) {
  if (clip.label === "no_speech")
    return "No speech was heard. Check the microphone, move closer, and say a whole sentence.";
  return [
    clip.speech_seconds < ENOUGH_SPEECH &&
      "This take is short. Speak for a few seconds, and the result will be steadier.",
    level !== null && level < QUIET_DB && "This take is quiet. Move closer to the microphone, or turn up its level.",
    clip.duration > LONGEST_TAKE - 0.1 && `Only the first ${LONGEST_TAKE / 60} minutes were judged.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The take's element. `file` is missing for a take from an earlier visit. */
export function takeElement(take, file, { onRename, onRemove }) {
  const parts = fromTemplate("take");
  const { clip } = take;
  parts.name.value = take.name;
  parts.name.onchange = () => onRename(parts.name.value);
  parts.when.textContent = new Date(take.time).toLocaleString([], {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  parts.advice.textContent = adviceOn(take);
  parts.result.hidden = clip.label === "no_speech";
  mountVerdict(parts)(clip.label, clip.female_probability);
  parts.score.textContent = leaning(clip.female_probability).reverse().join(", ");
  parts.pitch.textContent = hertz(clip.median_f0);
  parts.speech.textContent = length(clip.speech_seconds);
  const curves = {
    scores: Array.from(bytesOf(take.score), (value) => (value ? (value - 1) / 254 : null)),
    pitches: Array.from(new Uint16Array(bytesOf(take.pitch).buffer), (value) => value || null),
  };
  mountTrace(parts.trace, () => curves);

  const player = new Player(file, clip.duration, () =>
    setIcon(parts.play, ...(player.isWanted ? ["pause", "Pause"] : ["play", "Play"])),
  );
  parts.play.hidden = parts.save.hidden = !file;
  onClick(parts.play, () => (player.isWanted ? player.pause() : player.play()));
  onClick(parts.save, () => download(file, file.name));
  onClick(parts.remove, () => {
    player.close();
    parts.root.remove();
    onRemove();
  });
  return parts.root;
}
