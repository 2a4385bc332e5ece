// The Own voice tab: recording takes, listing them, and remembering their results if asked to.

import { announce, attempt, download, enable, onClick, onFiles, partsOf } from "./dom.js";
import { Meter } from "./meter.js";
import { exportedTable, info } from "./server.js";
import { adviceOn, judgeTake, LONGEST_TAKE, takeElement } from "./take.js";
import { wavFile } from "./wav.js";
import { hertz, NAMES } from "./words.js";

const STORE = "voxtally-takes";
const FORMAT_VERSION = 1;

export function startPractice() {
  const parts = partsOf(document.getElementById("practice"));
  const takes = new Set();
  const blocks = [];
  let count = 0;
  let lastAdded = Promise.resolve();

  const meter = new Meter(parts, {
    words: (isListening) => (isListening ? "Stop" : "Record a take"),
    stopIcon: "stop",
    onSamples: (samples) => blocks.push(samples),
    onUpdate: ({ time }) => time >= LONGEST_TAKE && parts.toggle.ariaDisabled !== "true" && meter.stop(),
    onEnd(sampleRate) {
      if (blocks.length) add(wavFile(blocks.splice(0), sampleRate, `Take ${++count}.wav`));
    },
  });

  /** One at a time, so that takes keep their order, and many files do not overload the server. */
  function add(file) {
    const judged = lastAdded.then(() => judgeTake(file));
    lastAdded = judged.catch(() => {});
    attempt(async () => {
      const take = {
        name: file.name.replace(/\.wav$/, ""),
        time: new Date(file.lastModified).toISOString(),
        model: info.model,
        ...(await judged),
      };
      show(take, file);
      announce(
        `${take.name}: ${NAMES[take.clip.label]}. ${take.clip.median_f0 ? `${hertz(take.clip.median_f0)}.` : ""} ${adviceOn(take)}`,
      );
      store();
    });
  }

  function show(take, file) {
    takes.add(take);
    const onRename = (name) => {
      take.name = name;
      attempt(store);
    };
    const onRemove = () => {
      takes.delete(take);
      parts.choose.focus();
      refresh();
      store();
    };
    parts.takes.prepend(takeElement(take, file, { onRename, onRemove }));
    refresh();
  }

  function refresh() {
    parts.empty.hidden = takes.size > 0;
    enable(parts.save, takes.size > 0);
  }

  function store() {
    if (!parts.remember.checked) return;
    try {
      localStorage.setItem(STORE, JSON.stringify({ format_version: FORMAT_VERSION, count, takes: [...takes] }));
    } catch {
      throw new Error("The browser has no room to remember more takes. Download the CSV, and remove some.");
    }
  }

  function restore() {
    const stored = JSON.parse(localStorage.getItem(STORE));
    if (!stored) return;
    if (stored.format_version > FORMAT_VERSION) throw new Error("The remembered takes need a newer voxtally.");
    parts.remember.checked = true;
    count = stored.count;
    stored.takes.forEach((take) => show(take));
  }

  parts.remember.onchange = () => attempt(parts.remember.checked ? store : () => localStorage.removeItem(STORE));
  onFiles(parts, add);
  onClick(parts.save, async () => {
    const rows = [...takes].map(({ name, time, clip, model }) => ({
      name,
      time,
      ...clip,
      model: `${model.name} ${model.version}`,
    }));
    download(await exportedTable(rows), "takes.csv");
  });
  refresh();
  attempt(restore);
}
