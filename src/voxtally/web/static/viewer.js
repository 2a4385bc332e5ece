// One recording: its totals, playing it, correcting it and exporting it.

import { announce, attempt, download, element, enable, onClick, partsOf, setIcon } from "./dom.js";
import { Player } from "./player.js";
import { exported, info } from "./server.js";
import { mountTally, shareInWords, swatch } from "./tally.js";
import { Waveform } from "./waveform.js";
import { clock, leaning, length, NAMES, SEGMENT_LABELS } from "./words.js";

const FORMAT_NAMES = {
  csv: "CSV, for spreadsheets",
  tsv: "TSV",
  json: "JSON",
  jsonl: "JSON lines",
  textgrid: "Praat TextGrid",
  audacity: "Audacity labels",
  rttm: "RTTM",
  srt: "SRT subtitles",
  vtt: "WebVTT subtitles",
  ina: "inaSpeechSegmenter",
};

/** Returns the function that shows a recording, or none. `onCorrect` is called when its totals change. */
export function startViewer(onCorrect) {
  const parts = partsOf(document.getElementById("viewer"));
  const showTally = mountTally(parts.tally);
  const waveform = new Waveform(parts, seek, refresh);
  let file, timeline, player;

  const index = () => timeline.indexAt(player.time);
  const togglePlay = () => (player.isWanted ? player.pause() : player.play());
  const playSegment = () => player.play(timeline.segments[index()]);

  function seek(time) {
    player.seek(Math.max(0, Math.min(time, timeline.duration)));
  }

  function step(by) {
    const segment = timeline.segments[index() + by];
    if (!segment) return;
    seek(segment.start);
    if (document.activeElement !== parts.timeline) announce(parts.timeline.ariaValueText);
  }

  function correct(change, message) {
    change();
    showTally(timeline.seconds);
    waveform.redraw();
    refresh();
    onCorrect();
    announce(`${message}. In all, ${shareInWords(timeline.seconds)}.`);
  }

  const relabel = (label) => correct(() => timeline.relabel(player.time, label), `Marked as: ${NAMES[label]}`);
  const split = () => timeline.canSplit(player.time) && correct(() => timeline.split(player.time), "Split in two");
  const undo = () => timeline.canUndo && correct(() => seek(timeline.undo().start), "Undone");

  function refresh() {
    const segment = timeline.segments[index()];
    const place = `Segment ${index() + 1} of ${timeline.segments.length}`;
    const isPreparing = player.isWanted && !player.isPlaying;
    waveform.follow(player.time);
    setIcon(parts.play, ...(player.isWanted ? ["pause", "Pause"] : ["play", "Play"]));
    parts.clock.textContent = isPreparing
      ? "Preparing the sound…"
      : `${clock(player.time, 1)} / ${clock(timeline.duration, 1)}`;
    parts.segment.textContent = place;
    parts.detail.textContent = `${clock(segment.start, 1)} to ${clock(segment.end, 1)}${originOf(segment)}`;
    choices[segment.label].checked = true;
    // While it plays, a screen reader would read out every new position over the sound.
    const position = player.isPlaying ? segment.start : player.time;
    parts.timeline.ariaValueNow = position.toFixed(2);
    parts.timeline.ariaValueText = `${clock(position, 1)}. ${place}: ${NAMES[segment.label]}, ${length(segment.end - segment.start)}`;
    enable(parts.previous, index() > 0);
    enable(parts.next, index() < timeline.segments.length - 1);
    enable(parts.split, timeline.canSplit(player.time));
    enable(parts.undo, timeline.canUndo);
    enable(parts.zoomIn, waveform.canZoomIn);
    enable(parts.zoomOut, waveform.canZoomOut);
    enable(parts.fit, waveform.canZoomOut);
  }

  async function save() {
    const [saved, format] = [timeline, parts.format.value];
    const name = file.name.replace(/(?<=.)\.[^.]*$/, "") + info.formats[format];
    download(await exported(`?format=${format}`, saved), name);
    saved.hasUnsavedChanges = false;
  }

  const choices = {};
  for (const label of SEGMENT_LABELS) {
    choices[label] = element("input", { type: "radio", name: "label", onchange: () => relabel(label) });
    parts.choices.append(element("label", {}, choices[label], swatch(label), NAMES[label]));
  }
  parts.format.append(...Object.keys(info.formats).map((format) => new Option(FORMAT_NAMES[format] ?? format, format, format === "csv", format === "csv")));

  const [zoomIn, zoomOut, fit] = [2, 0.5, 0].map((factor) => () => waveform.zoom(factor));
  const [previous, next] = [-1, 1].map((by) => () => step(by));
  const buttons = { play: togglePlay, playSegment, previous, next, split, undo, zoomIn, zoomOut, fit, export: save };
  for (const [name, action] of Object.entries(buttons)) onClick(parts[name], action);

  const nudge = (direction) => (event) =>
    seek(player.time + direction * waveform.span * (event.shiftKey ? 0.002 : 0.02));
  const keys = {
    " ": togglePlay,
    enter: playSegment,
    arrowleft: nudge(-1),
    arrowright: nudge(1),
    arrowup: previous,
    arrowdown: next,
    home: () => seek(0),
    end: () => seek(Infinity),
    s: split,
    z: undo,
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    ...Object.fromEntries(SEGMENT_LABELS.map((label, at) => [at + 1, () => relabel(label)])),
  };
  parts.timeline.addEventListener("keydown", (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || ((event.ctrlKey || event.metaKey || event.altKey) && action !== undo)) return;
    event.preventDefault();
    attempt(() => action(event));
  });

  return (recording) => {
    player?.close();
    parts.root.hidden = !recording;
    if (!recording) return;
    ({ file, timeline } = recording);
    // A browser skips damaged audio, and would then run ahead of the timeline.
    player = new Player(file, timeline.damagedSeconds ? NaN : timeline.duration, refresh);
    parts.name.textContent = file.name;
    parts.damage.textContent = timeline.damagedSeconds
      ? `${length(timeline.damagedSeconds)} of this file is damaged, and counts as silence.`
      : "";
    parts.timeline.ariaValueMax = timeline.duration;
    showTally(timeline.seconds);
    waveform.show(timeline, recording.peaks);
    refresh();
  };
}

function originOf({ label, heard, female_probability: probability }) {
  if (label !== heard) return ` · corrected from “${NAMES[heard].toLowerCase()}”`;
  if (probability === null) return "";
  return ` · ${leaning(probability).join(" likely to sound ")}`;
}
