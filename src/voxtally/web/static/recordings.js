// The Recordings tab: taking in files, listing them, and choosing the one to view.

import { arrange, askBeforeLeaving, onChosen, onClick, onFiles, partsOf } from "./dom.js";
import { EditedTimeline } from "./edited-timeline.js";
import { csvOf, download, fingerprintOf, isJson, openEach, stemOf } from "./files.js";
import { announce, complain } from "./notices.js";
import { Recording } from "./recording.js";
import { recordingRow } from "./recording-row.js";
import { exported } from "./server.js";
import { mountModelChoice, mountPauseChoice, settings } from "./settings.js";
import { Collection, newRecord } from "./store.js";
import { showTotal, totalRows } from "./total.js";
import { startViewer } from "./viewer.js";
import { count } from "./words.js";

export async function startRecordings() {
  const parts = partsOf(document.getElementById("recordings"));
  const store = await Collection.open("recordings");
  const known = new Map(); // Removed ones too, so that undoing brings their files back.
  const rows = new Map();
  let shown, wantsFile;

  const all = () => store.all.map(({ id }) => known.get(id) ?? introduce(id));
  const outdated = () => all().filter((one) => one.file && one.timeline && !one.progress && !one.followsSettings);
  const view = startViewer(askForFile);

  function introduce(id) {
    const recording = new Recording(store, id);
    const row = recordingRow(recording, {
      onSelect: () => select(recording),
      onRetry: () => (recording.file ? recording.analyse() : askForFile(recording)),
      onRemove() {
        (rows.get(row.root.nextElementSibling?.dataset.id)?.remove ?? parts.choose).focus();
        store.removeUndoably(`Removed ${recording.record.name}.`, recording.record);
      },
    });
    row.root.dataset.id = id;
    recording.onProgress = () =>
      recording.progress?.done && recording.record ? row.show(recording === shown) : show();
    known.set(id, recording);
    rows.set(id, row);
    return recording;
  }

  function show() {
    const recordings = all();
    for (const recording of known.values()) if (!recording.record) recording.stop();
    if (!shown?.timeline) shown = recordings.find(({ timeline }) => timeline);
    for (const recording of recordings) rows.get(recording.id).show(recording === shown);
    arrange(
      parts.rows,
      recordings.map(({ id }) => rows.get(id).root),
    );
    parts.drop.classList.toggle("small", recordings.length > 0);
    parts.list.hidden = parts.kept.hidden = !recordings.length;
    parts.again.hidden = !outdated().length;
    parts.again.textContent = `Analyse ${count(outdated().length, "recording")} again`;
    showTotal(parts, recordings);
    view(shown);
  }

  function select(recording) {
    shown = recording;
    sessionStorage.setItem("shown", recording.id);
    show();
  }

  function add(fields) {
    const record = newRecord(fields);
    const recording = introduce(record.id);
    store.put(record);
    return recording;
  }

  function askForFile(recording) {
    wantsFile = recording;
    parts.wanted.click();
  }

  /** Go on from an exported timeline. It replaces one of the same recording, but none of those `resumed` with it. */
  async function resume(file, resumed) {
    const document = JSON.parse(await (await exported(file, "json")).text());
    if (document.segments[0]?.start !== 0)
      throw new Error("Only a timeline from a recording's start can be corrected.");
    const name = document.path.split(/[\\/]/).at(-1) || stemOf(file.name);
    const timeline = new EditedTimeline(document);
    const fields = { document, exported: timeline.signature };
    const alike = all()
      .filter((one) => one.record.name === name && !resumed.includes(one))
      .filter((one) => one.timeline?.duration === timeline.duration && one.timeline.resembles(timeline));
    const recording = alike.length === 1 ? alike[0] : add({ name, ...fields });
    if (alike.length === 1) recording.replace(fields, `${file.name} replaced the corrections of ${name}.`);
    resumed.push(recording);
    select(recording);
  }

  /** A file that is listed already is not counted twice. `partner` is a timeline that came with it alone. */
  async function addSound(file, partner) {
    const fingerprint = await fingerprintOf(file);
    const named = all().filter(({ record }) => record.name === file.name);
    const same = named.find(({ record }) => record.fingerprint === fingerprint);
    if (same) {
      await same.attach(file);
      if (same.timeline) select(same);
      return announce(`${file.name} is in the list already.`);
    }
    for (const soundless of new Set([...named, partner].filter((one) => one && !one.record.fingerprint))) {
      await soundless.attach(file, soundless !== partner).catch((error) => complain(`${file.name}: ${error.message}`));
      if (soundless.file) return;
    }
    const recording = add({ name: file.name, fingerprint });
    recording.file = file;
    recording.analyse();
  }

  onFiles(parts, (files) => {
    const resumed = [];
    return openEach([...files.filter(isJson), ...files.filter((file) => !isJson(file))], (file) =>
      isJson(file) ? resume(file, resumed) : addSound(file, files.length === 2 && resumed[0]),
    );
  });
  onChosen(parts.wanted, (files) => openEach(files, (file) => wantsFile.attach(file)));
  onClick(parts.again, () => Promise.all(outdated().map((recording) => recording.analyse())));
  onClick(parts.saveTotals, () => download(csvOf(totalRows(all())), "totals.csv"));
  onClick(parts.erase, () => store.removeUndoably(`Erased ${count(store.all.length, "recording")}.`, ...store.all));
  askBeforeLeaving(() => all().some(({ isUnsaved, progress }) => isUnsaved || progress));
  mountModelChoice(parts.settings);
  mountPauseChoice(parts.settings);
  parts.settings.append(parts.again);
  store.onChange(show);
  settings.onChange(show);
  shown = all().find(({ id }) => id === sessionStorage.getItem("shown"));
  show();
}
