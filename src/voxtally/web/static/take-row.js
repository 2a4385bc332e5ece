// A take in the list: one line, which opens to its result.

import { fromTemplate, onClick, setIcon } from "./dom.js";
import { download } from "./files.js";
import { dye, leans, meaningOf, SIDES, titleOf } from "./labels.js";
import { Player } from "./player.js";
import { curvesOf, flawOf, LONGEST_TAKE } from "./takes.js";
import { mountTrace } from "./trace.js";
import { day, hertz, hour, leaning, length, NOTHING, percent } from "./words.js";

/**
 * Returns `{root, show(take, isOpen)}`. `file` is missing for a take from an earlier visit.
 * A take without a `clip` is being judged, or else has the `error` that says why not.
 */
export function takeRow(file, { onToggle, onRename, onRetry, onRemove }) {
  const parts = fromTemplate("take");
  const player = new Player(() => ({ file, part: {}, duration: take.clip.duration, playsInTime: true }));
  let take, repaint;
  player.onChange = () => setIcon(parts.play, ...(player.isWanted ? ["pause", "Pause"] : ["play", "Play"]));
  parts.name.onchange = () => onRename(parts.name.value.trim() || take.name);
  onClick(parts.line, onToggle);
  onClick(parts.play, () => player.toggle());
  onClick(parts.retry, onRetry);
  onClick(parts.save, () => {
    const ending = file.name.match(/(?<=.)\.[^.]*$/)?.[0] ?? "";
    download(file, take.name.endsWith(ending) ? take.name : take.name + ending);
  });
  onClick(parts.remove, onRemove);

  function show(shown, isOpen) {
    take = shown;
    const { clip, error } = take;
    const flaw = clip && flawOf(take);
    const hasResult = Boolean(clip && !flaw);
    parts.line.ariaExpanded = String(isOpen);
    parts.title.textContent = take.name;
    if (document.activeElement !== parts.name) parts.name.value = take.name;
    parts.when.textContent = `${day(take.time)}, ${hour(take.time)}`;
    parts.swatch.hidden = !hasResult;
    parts.label.textContent = hasResult ? titleOf(clip.label) : (flaw?.title ?? (error ? "Not judged" : "Judging…"));
    parts.position.textContent = hasResult && take.position !== null ? Math.round(take.position) : NOTHING;
    parts.pitch.textContent = hertz(hasResult && clip.median_f0);
    parts.resonance.textContent = hertz(hasResult && take.resonance);
    parts.failure.hidden = !error;
    parts.cause.textContent = error ?? "";
    parts.details.hidden = !isOpen;
    parts.advice.textContent = flaw?.advice ?? "";
    parts.result.hidden = !hasResult;
    parts.save.hidden = !file;
    parts.play.hidden = !file || !clip;
    if (!isOpen && player.isWanted) player.pause();
    if (!hasResult) return;
    dye(parts.swatch, clip.label);
    parts.meaning.textContent = explain(take);
    if (isOpen) repaint ??= mountTrace(parts.trace, () => curvesOf(take));
  }
  return { root: parts.root, file, show, stop: () => player.isWanted && player.pause() };
}

function explain({ clip, is_sung, resonance, model }) {
  const { label, female_probability: probability } = clip;
  const odds = `It gives ${percent(probability)} for female, and ${100 - Math.round(probability * 100)}% for male.`;
  return [
    SIDES.includes(label) && `The model finds it ${leaning(probability).join(" likely to sound ")}.`,
    meaningOf(label),
    leans(label) && !SIDES.includes(label) && odds,
    is_sung && "This take was judged as singing, so compare it with other sung takes.",
    resonance === null &&
      "Its resonance was not measured, so it has no position. That needs a clear, voiced sound of more than telephone quality.",
    clip.duration > LONGEST_TAKE - 0.1 && `Only the first ${LONGEST_TAKE / 60} minutes were judged.`,
    `It holds ${length(clip.speech_seconds)} of ${is_sung ? "singing" : "speech"}, and was judged by the model “${model.name}”.`,
  ]
    .filter(Boolean)
    .join(" ");
}
