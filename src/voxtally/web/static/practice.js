// The Own voice tab: recording takes, listing them, and remembering their results if asked to.

import { arrange, askBeforeLeaving, enable, onClick, onFiles, partsOf } from "./dom.js";
import { csvOf, download, isJson, openEach, stemOf } from "./files.js";
import { titleOf } from "./labels.js";
import { Meter } from "./meter.js";
import { announce, attempt } from "./notices.js";
import { mountProgress } from "./progress-chart.js";
import { choose, mountModelChoice, setting, settings } from "./settings.js";
import { Collection, newRecord } from "./store.js";
import { takeRow } from "./take-row.js";
import { flawOf, judge, LONGEST_TAKE, parseTakes, tableRow, takesFile } from "./takes.js";
import { wavFile } from "./wav.js";
import { count, hertz } from "./words.js";

const FIRST_FORMAT_KEY = "voxtally-takes";

export async function startPractice() {
  const parts = partsOf(document.getElementById("practice"));
  const store = await Collection.open("takes");
  // A take that waits for its result is nothing without its audio, so it is never kept.
  const unjudged = Object.assign(new Collection("unjudged"), { isKept: false });
  const rows = new Map(); // Of removed takes too, so that undoing brings their audio back.
  const blocks = [];
  const saved = new Set(); // The ids of takes that are in a file.
  let [openId, lastJudged] = [undefined, Promise.resolve()];
  let erased = []; // They stay in view, and only a tick in this tab keeps them again.

  const byDate = (takes) =>
    takes.sort((one, other) => Date.parse(one.time) - Date.parse(other.time) || one.added - other.added);
  const results = () => byDate(store.all).filter((take) => !flawOf(take));
  const holderOf = (id) => (store.get(id) ? store : unjudged);
  const repaint = mountProgress(
    parts.chart,
    () => ({ takes: results(), chosen: openId }),
    ({ id }) => reveal(id),
  );

  const meter = new Meter(parts, {
    words: (isListening) => (isListening ? "Stop" : "Record a take"),
    stopIcon: "stop",
    onStart: () => rows.forEach((row) => row.stop()),
    onSamples(samples, { sampleRate }) {
      if (blocks.push(samples) * samples.length >= LONGEST_TAKE * sampleRate) meter.stop();
    },
    onEnd({ sampleRate }) {
      const numbers = [...store.all, ...unjudged.all].map(({ name }) => name.match(/^Take (\d+)$/)?.[1] ?? 0);
      const name = `Take ${Math.max(store.all.length, ...numbers) + 1}.wav`;
      if (blocks.length) add(wavFile(blocks.splice(0), sampleRate, name));
    },
  });

  function introduce(id, file) {
    const row = takeRow(file, {
      onToggle: () => reveal(openId === id ? undefined : id),
      onRename: (name) => holderOf(id).update(id, { name }),
      onRetry: () => enqueue(id),
      onRemove() {
        const take = holderOf(id).get(id);
        parts.choose.focus({ preventScroll: true });
        holderOf(id).removeUndoably(
          `Removed ${take.name}.`,
          take.clip ? take : { error: "It was removed before it was judged.", ...take },
        );
      },
    });
    rows.set(id, row);
    return row;
  }

  function add(file) {
    const take = newRecord({ name: stemOf(file.name), time: new Date(file.lastModified).toISOString() });
    introduce(take.id, file);
    unjudged.put(take);
    enqueue(take.id);
  }

  /** One at a time, so that many files do not overload the server. */
  function enqueue(id) {
    const { error: _, ...waiting } = unjudged.get(id);
    unjudged.put(waiting);
    reveal(id);
    lastJudged = lastJudged.then(async () => {
      const result = await judge(rows.get(id).file).catch((error) => ({ error: error.message }));
      if (!unjudged.get(id)) return;
      const take = { ...unjudged.get(id), error: undefined, ...result };
      if (take.error) unjudged.put(take);
      else {
        store.put(take);
        unjudged.remove(take);
      }
      if (openId === id) reveal(id);
      announce(
        `${take.name}: ${take.error ?? flawOf(take)?.advice ?? `${titleOf(take.clip.label)}, ${hertz(take.clip.median_f0)}.`}`,
      );
    });
  }

  /** Open a take, or none, and bring it into view once the page has settled. */
  function reveal(id) {
    openId = id;
    show();
    requestAnimationFrame(() => rows.get(openId)?.root.scrollIntoView({ block: "nearest" }));
  }

  function show() {
    const takes = byDate([...store.all, ...unjudged.all.filter(({ id }) => !store.get(id))]).reverse();
    for (const [id, row] of rows) if (!holderOf(id).get(id)) row.stop();
    for (const take of takes) (rows.get(take.id) ?? introduce(take.id)).show(take, take.id === openId);
    arrange(
      parts.takes,
      takes.map(({ id }) => rows.get(id).root),
    );
    parts.empty.hidden = takes.length > 0;
    parts.columns.hidden = !takes.length;
    parts.progress.hidden = !results().length;
    parts.forgetful.hidden = store.isKept || !store.all.length;
    for (const button of [parts.save, parts.export]) enable(button, store.all.length > 0);
    repaint();
  }

  function followRemember() {
    const wasKept = store.isKept;
    store.isKept = parts.remember.checked = setting("remember");
    if (store.isKept && !wasKept) {
      store.remove(...erased.splice(0));
      store.put(...store.all);
    }
    show();
  }

  /** Takes that are here already stay as they are. */
  function merge(text) {
    const takes = parseTakes(text);
    const fresh = takes.filter(({ id }) => !store.get(id));
    for (const { id } of takes) saved.add(id);
    announce(`Added ${count(fresh.length, "take")}.`);
    return store.put(...fresh);
  }

  parts.remember.onchange = () => {
    erased = parts.remember.checked ? [] : store.all;
    if (!parts.remember.checked) store.eraseStored();
    choose("remember", parts.remember.checked);
  };
  onFiles(parts, (files) => openEach(files, async (file) => (isJson(file) ? merge(await file.text()) : add(file))));
  onClick(parts.save, () => download(csvOf(byDate(store.all).map(tableRow)), "takes.csv"));
  onClick(parts.export, () => {
    download(takesFile(byDate(store.all)), "takes.json");
    for (const { id } of store.all) saved.add(id);
  });
  askBeforeLeaving(
    () => meter.isListening || unjudged.all.length > 0 || (!store.isKept && store.all.some(({ id }) => !saved.has(id))),
  );
  mountModelChoice(parts.settings);
  for (const collection of [store, unjudged]) collection.onChange(show);
  settings.onChange(followRemember);
  followRemember();

  // The first release kept all takes under one key of localStorage.
  await attempt(async () => {
    const stored = localStorage.getItem(FIRST_FORMAT_KEY);
    if (!stored) return;
    choose("remember", true);
    if (await merge(stored)) localStorage.removeItem(FIRST_FORMAT_KEY);
  });
}
