// The Recordings tab: a queue of files, a row for each, and their total.

import { announce, askBeforeLeaving, download, enable, fromTemplate, onClick, onFiles, partsOf } from "./dom.js";
import { EditedTimeline } from "./edited-timeline.js";
import { bytesOf, exportedTable, overview } from "./server.js";
import { fillBar, shareInWords, sumSeconds, tallyRow, totalOf } from "./tally.js";
import { startViewer } from "./viewer.js";
import { causeOf, clock, percent } from "./words.js";

const AT_ONCE = 2;

export function startRecordings() {
  const parts = partsOf(document.getElementById("recordings"));
  const recordings = new Set();
  const waiting = [];
  let running = 0;
  let shown;

  const finished = () => [...recordings].filter((recording) => recording.timeline);
  const view = startViewer(() => showResult(shown));

  function add(file) {
    const row = fromTemplate("file");
    const recording = { file, row, cancel: new AbortController() };
    row.name.textContent = row.name.title = file.name;
    row.remove.ariaLabel = `Remove ${file.name}`;
    row.progress.ariaLabel = `Progress of ${file.name}`;
    enable(row.name, false);
    onClick(row.name, () => select(recording));
    onClick(row.retry, () => enqueue(recording));
    onClick(row.remove, () => remove(recording));
    recordings.add(recording);
    parts.rows.append(row.root);
    showTotal();
    enqueue(recording);
  }

  function enqueue(recording) {
    showProgress(recording, "Waiting", 0);
    waiting.push(recording);
    advance();
  }

  async function advance() {
    if (running === AT_ONCE || !waiting.length) return;
    running++;
    await analyse(waiting.shift());
    running--;
    advance();
  }

  async function analyse(recording) {
    const { file, row, cancel } = recording;
    try {
      const result = await overview({ file }, cancel.signal, (...progress) => showProgress(recording, ...progress));
      if (!result.timeline.segments.length) throw new Error("The file holds no audio.");
      Object.assign(recording, { timeline: new EditedTimeline(result.timeline), peaks: bytesOf(result.peaks) });
    } catch (error) {
      if (cancel.signal.aborted) return;
      row.cause.textContent = causeOf(error, file.name);
      reveal(row, "failure");
      return announce(`${file.name}: ${row.cause.textContent}`);
    }
    enable(row.name, true);
    showResult(recording);
    if (!shown) select(recording);
    announce(`${file.name}: ${shareInWords(recording.timeline.seconds)}.`);
  }

  function select(recording) {
    if (shown) shown.row.name.ariaCurrent = null;
    shown = recording;
    if (shown) shown.row.name.ariaCurrent = "true";
    view(shown);
  }

  function remove(recording) {
    if (recording.timeline?.hasUnsavedChanges && !confirm(`Remove ${recording.file.name}, and lose its corrections?`))
      return;
    recording.cancel.abort();
    recordings.delete(recording);
    (recording.row.root.nextElementSibling?.lastElementChild ?? parts.choose).focus();
    recording.row.root.remove();
    if (shown === recording) select(finished()[0]);
    showTotal();
  }

  function showResult({ row, timeline }) {
    summarise(row.bar, row.figures, timeline.seconds);
    reveal(row, "bar", "figures");
    showTotal();
  }

  function showTotal() {
    const done = finished();
    parts.drop.classList.toggle("small", recordings.size > 0);
    parts.list.hidden = !recordings.size;
    parts.total.hidden = done.length < 2;
    parts.totalName.textContent = `Total of ${done.length}${done.length < recordings.size ? ` out of ${recordings.size}` : ""} recordings`;
    summarise(parts.totalBar, parts.totalFigures, sumSeconds(done.map(({ timeline }) => timeline.seconds)));
  }

  async function saveTotals() {
    const rows = [...recordings].map(({ file, timeline, row }) => ({
      path: file.name,
      duration: timeline?.duration,
      ...tallyRow(timeline?.seconds ?? {}),
      damaged_seconds: timeline?.damagedSeconds,
      error: timeline ? null : row.cause.textContent || "Not finished.",
    }));
    download(await exportedTable(rows), "totals.csv");
  }

  onFiles(parts, add);
  onClick(parts.saveTotals, saveTotals);
  askBeforeLeaving(() => finished().some(({ timeline }) => timeline.hasUnsavedChanges));
}

function reveal(row, ...names) {
  for (const name of ["bar", "progress", "figures", "failure"]) row[name].hidden = !names.includes(name);
}

function showProgress({ row }, stage, done) {
  if (done === null) row.progress.removeAttribute("value");
  else row.progress.value = done;
  row.figures.textContent = done ? `${stage}… ${percent(done)}` : `${stage}…`;
  row.cause.textContent = "";
  reveal(row, "progress", "figures");
}

function summarise(bar, figures, seconds) {
  fillBar(bar, seconds);
  figures.textContent = `${shareInWords(seconds)} · ${clock(totalOf(seconds))}`;
}
