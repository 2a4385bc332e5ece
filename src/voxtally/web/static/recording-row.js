// A recording's row in the list.

import { enable, fromTemplate, onClick } from "./dom.js";
import { fillBar, shareInWords, totalOf } from "./tally.js";
import { clock, length, percent } from "./words.js";

export function summarise(bar, figures, seconds) {
  fillBar(bar, seconds);
  figures.textContent = `${shareInWords(seconds)} · ${clock(totalOf(seconds))}`;
}

/** Returns `{root, remove, show(isSelected)}`. */
export function recordingRow(recording, { onSelect, onRetry, onRemove }) {
  const row = fromTemplate("file");
  onClick(row.name, onSelect);
  onClick(row.retry, onRetry);
  onClick(row.remove, onRemove);

  let shown = [];
  function show(isSelected) {
    const { record, timeline, progress, failure, file } = recording;
    const state = [record, progress, file, isSelected];
    if (state.every((part, at) => part === shown[at])) return; // Or a thousand files would take a million redraws.
    shown = state;
    row.name.textContent = row.name.title = record.name;
    row.name.ariaCurrent = isSelected ? "true" : null;
    row.remove.ariaLabel = `Remove ${record.name}`;
    row.progress.ariaLabel = `Progress of ${record.name}`;
    enable(row.name, Boolean(timeline));
    row.cause.textContent = failure ?? "";
    row.retry.textContent = file ? "Try again" : "Choose the file";
    row.failure.hidden = !failure;
    row.figures.hidden = Boolean(failure);
    row.progress.hidden = !progress;
    row.bar.hidden = Boolean(progress || failure);
    if (progress) {
      if (progress.done === null) row.progress.removeAttribute("value");
      else row.progress.value = progress.done;
      row.figures.textContent = `${progress.stage}… ${progress.done ? percent(progress.done) : ""}`;
    } else if (timeline) summarise(row.bar, row.figures, timeline.seconds);
    row.remark.textContent = timeline?.damagedSeconds ? `${length(timeline.damagedSeconds)} damaged` : "";
  }
  return { root: row.root, remove: row.remove, show };
}
