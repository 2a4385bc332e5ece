// One recording: its totals, playing it, correcting it and exporting it.

import { element, enable, onClick, partsOf, setIcon } from "./dom.js";
import { download, stemOf } from "./files.js";
import { leans, SEGMENT_LABELS, swatch, titleOf } from "./labels.js";
import { announce, attempt, complain } from "./notices.js";
import { exported, info } from "./server.js";
import { mountTally, shareInWords } from "./tally.js";
import { Waveform } from "./waveform.js";
import { clock, count, leaning, length } from "./words.js";

const FORMAT_NAMES = {
  csv: "CSV, for spreadsheets",
  tsv: "TSV",
  json: "JSON, to go on later",
  jsonl: "JSON lines",
  textgrid: "Praat TextGrid",
  audacity: "Audacity labels",
  rttm: "RTTM",
  srt: "SRT subtitles",
  vtt: "WebVTT subtitles",
  ina: "inaSpeechSegmenter",
};

/** Returns the function that shows a recording as it now is, or none. */
export function startViewer(askForFile) {
  const parts = partsOf(document.getElementById("viewer"));
  const showTally = mountTally(parts.tally);
  const waveform = new Waveform(parts, seek, refresh);
  const places = new WeakMap(); // For each recording: its `view` of the timeline, and the last `doubt` visited.
  let recording, timeline, player;

  const index = () => timeline.indexAt(player.time);
  const togglePlay = () => (recording.file ? player.toggle() : askForFile(recording));
  const playSegment = () => (recording.file ? player.play(timeline.segments[index()]) : askForFile(recording));

  function seek(time) {
    player.seek(Math.max(0, Math.min(time, timeline.duration)));
  }

  function goTo(segment) {
    if (!segment) return;
    seek(segment.start);
    if (document.activeElement !== parts.timeline) announce(parts.timeline.ariaValueText);
  }

  function doubt() {
    const place = places.get(recording);
    goTo((place.doubt = timeline.nextDoubt(place.doubt)));
  }

  function correct(change, message) {
    change();
    recording.saveCorrections();
    announce(`${message}. In all, ${shareInWords(timeline.seconds)}.`);
  }

  const relabel = (label) => correct(() => timeline.relabel(player.time, label), `Marked as: ${titleOf(label)}`);
  const split = () => timeline.canSplit(player.time) && correct(() => timeline.split(player.time), "Split in two");
  const undo = () => timeline.history.canUndo && correct(() => seek(timeline.history.undo().time), "Undone");
  const redo = () => timeline.history.canRedo && correct(() => seek(timeline.history.redo().time), "Redone");

  /** What follows the playhead. */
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
    for (const [label, choice] of choices) choice.checked = label === segment.label;
    // While it plays, a screen reader would read out every new position over the sound.
    const position = player.isPlaying ? segment.start : player.time;
    parts.timeline.ariaValueNow = position.toFixed(2);
    parts.timeline.ariaValueText = `${clock(position, 1)}. ${place}: ${titleOf(segment.label)}, ${length(segment.end - segment.start)}`;
    enable(parts.previous, index() > 0);
    enable(parts.next, index() < timeline.segments.length - 1);
    enable(parts.split, timeline.canSplit(player.time));
    enable(parts.undo, timeline.history.canUndo);
    enable(parts.redo, timeline.history.canRedo);
    enable(parts.zoomIn, waveform.canZoomIn);
    enable(parts.zoomOut, waveform.canZoomOut);
    enable(parts.fit, waveform.canZoomOut);
  }

  /** Only the corrections that reach the file count as saved. */
  async function save() {
    const [saved, format, { signature, corrections }] = [recording, parts.format.value, timeline];
    const name = stemOf(saved.record.name) + info.formats[format];
    download(await exported(JSON.stringify(timeline), format), name);
    const lost = new Set(
      corrections.map(({ label }) => label).filter((label) => !info.format_labels[format].includes(label)),
    );
    if (!lost.size) return saved.update({ exported: signature });
    const titles = [...lost].map((label) => `“${titleOf(label)}”`).join(" or ");
    complain(`${name} lacks some of your corrections, since that format cannot say ${titles}. JSON holds them all.`);
  }

  const choices = new Map();
  const labelKeys = SEGMENT_LABELS.slice(0, 9).map((label, at) => [at + 1, () => relabel(label)]);
  SEGMENT_LABELS.forEach((label, at) => {
    choices.set(label, element("input", { type: "radio", name: "label", onchange: () => relabel(label) }));
    const key = labelKeys[at] ? element("kbd", { ariaHidden: "true" }, at + 1) : "";
    parts.choices.append(element("label", {}, choices.get(label), swatch(label), titleOf(label), key));
  });
  parts.lastKey.textContent = labelKeys.length;
  for (const format of Object.keys(info.formats))
    parts.format.append(new Option(FORMAT_NAMES[format] ?? format, format, format === "csv", format === "csv"));
  parts.track.onchange = () => attempt(() => recording.analyse(Number(parts.track.value)));

  const [zoomIn, zoomOut, fit] = [2, 0.5, 0].map((factor) => () => waveform.zoom(factor));
  const [previous, next] = [-1, 1].map((by) => () => goTo(timeline.segments[index() + by]));
  const buttons = { play: togglePlay, playSegment, previous, next, doubt, split, undo, redo, zoomIn, zoomOut, fit };
  for (const [name, action] of Object.entries({ ...buttons, export: save, find: () => askForFile(recording) }))
    onClick(parts[name], action);

  const nudge = (direction) => (event) =>
    seek(player.time + direction * waveform.span * (event.shiftKey ? 0.002 : 0.02));
  listenForKeys(parts, {
    " ": togglePlay,
    enter: playSegment,
    arrowleft: nudge(-1),
    arrowright: nudge(1),
    arrowup: previous,
    arrowdown: next,
    home: () => seek(0),
    end: () => seek(Infinity),
    u: doubt,
    s: split,
    z: (event) => (event.shiftKey ? redo() : undo()),
    y: redo,
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    ...Object.fromEntries(labelKeys),
  });

  return (chosen) => {
    if (recording) places.get(recording).view = waveform.view;
    if (player && chosen !== recording) {
      player.onChange = () => {};
      player.pause();
    }
    recording = chosen;
    parts.root.hidden = !recording;
    if (!recording) return;
    if (!places.has(recording)) places.set(recording, {});
    ({ timeline, player } = recording);
    player.onChange = () => recording.record && refresh();
    describe(parts, recording);
    showTally(timeline.seconds);
    waveform.show(timeline, recording.record.peaks, player.time, places.get(recording).view);
    refresh();
  };
}

/** The keys work wherever the focus is in the viewer, but for those that the focused control needs itself. */
function listenForKeys({ root, timeline }, keys) {
  root.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isTaken = event.target.matches("select") || (event.target.matches("button") && [" ", "enter"].includes(key));
    const isShortcut = event.altKey || ((event.ctrlKey || event.metaKey) && !["z", "y"].includes(key));
    if (!keys[key] || isTaken || isShortcut) return;
    event.preventDefault();
    if (event.target.matches("input")) timeline.focus({ preventScroll: true }); // Or Space would choose it again.
    attempt(() => keys[key](event));
  });
  // A button that was clicked would otherwise keep Space and Enter.
  root.addEventListener("click", (event) => {
    if (event.detail && !event.target.closest("select")) timeline.focus({ preventScroll: true });
  });
}

/** What does not follow the playhead. */
function describe(parts, recording) {
  const { record, timeline, file } = recording;
  const { model, settings, corrections, damagedSeconds } = timeline;
  parts.name.textContent = record.name;
  parts.origin.textContent = `Model ${model.name ?? "unknown"}, with pauses of up to ${settings.min_pause ?? "?"} s as speech`;
  parts.corrected.textContent = corrections.length
    ? `· ${count(corrections.length, "correction")}, ${recording.isUnsaved ? "not exported yet" : "exported"}`
    : "";
  parts.damage.textContent = damagedSeconds
    ? `${length(damagedSeconds)} of this file is damaged, and counts as silence.`
    : "";
  parts.soundless.hidden = Boolean(file);
  parts.timeline.ariaValueMax = timeline.duration;

  const tracks = record.tracks ?? [];
  parts.track.hidden = tracks.length < 2;
  parts.track.disabled = !file;
  if (recording.progress) return; // The track that has just been chosen stays chosen.
  parts.track.replaceChildren(
    ...tracks.map(({ index, title, language, is_default }) => {
      const name = [`Track ${index}`, title, language, is_default && "default"].filter(Boolean).join(", ");
      return new Option(name, index, false, index === recording.track);
    }),
  );
}

function originOf({ label, heard, female_probability: probability }) {
  if (label !== heard) return ` · corrected from “${titleOf(heard).toLowerCase()}”`;
  if (probability === null || !leans(label)) return "";
  return ` · ${leaning(probability).join(" likely to sound ")}`;
}
