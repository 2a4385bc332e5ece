// The total of all recordings, with all that is missing from it.

import { element } from "./dom.js";
import { SPEECH_LABELS } from "./labels.js";
import { summarise } from "./recording-row.js";
import { fillTimes, sumSeconds, tallyRow, totalOf } from "./tally.js";
import { count, length, modelName } from "./words.js";

const secondsOf = (timelines) => sumSeconds(timelines.map(({ seconds }) => seconds));
const timelinesOf = (recordings) => recordings.map(({ timeline }) => timeline).filter(Boolean);

export function showTotal(parts, recordings) {
  const timelines = timelinesOf(recordings);
  const seconds = secondsOf(timelines);
  const outOf = timelines.length < recordings.length ? ` out of ${recordings.length}` : "";
  parts.total.hidden = recordings.length < 2;
  parts.totalName.textContent = `Total of ${timelines.length}${outOf} recordings`;
  summarise(parts.totalBar, parts.totalFigures, seconds);
  fillTimes(parts.totalTimes, seconds, SPEECH_LABELS);

  const ways = new Set(timelines.map(({ model, settings }) => `${modelName(model)} ${settings.min_pause}`));
  const gaps = [
    ...recordings.map(({ record, failure }) => failure && `${record.name} is left out. ${failure}`),
    ...recordings.map(
      ({ record, timeline }) =>
        timeline?.damagedSeconds &&
        `${length(timeline.damagedSeconds)} of ${record.name} is damaged, and is not heard.`,
    ),
    ways.size > 1 && "These recordings were not all analysed with the same model and pauses.",
  ];
  parts.gaps.replaceChildren(...gaps.filter(Boolean).map((text) => element("li", {}, text)));
}

/** A row for each recording, and a last one for their total. */
export function totalRows(recordings) {
  const rows = recordings.map(({ record, timeline, failure }) => ({
    path: record.name,
    duration: timeline?.duration,
    ...tallyRow(timeline?.seconds ?? {}),
    damaged_seconds: timeline?.damagedSeconds,
    error: timeline ? null : (failure ?? "Not finished."),
    model: timeline && modelName(timeline.model),
    min_pause: timeline?.settings.min_pause,
  }));
  const timelines = timelinesOf(recordings);
  const [seconds, missing] = [secondsOf(timelines), recordings.length - timelines.length];
  const sum = (parts) => Number(totalOf(parts).toFixed(3));
  const total = {
    path: "Total",
    duration: sum(seconds),
    ...tallyRow(seconds),
    damaged_seconds: sum(timelines.map(({ damagedSeconds }) => damagedSeconds)),
    error: missing ? `Leaves out ${missing} of ${count(recordings.length, "recording")}.` : null,
  };
  return [...rows, total];
}
