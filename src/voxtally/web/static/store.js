// The one way to keep state. Each record is written alone, and other tabs hear of it, so no tab undoes another's work.

import { askBeforeLeaving } from "./dom.js";
import { warn } from "./notices.js";
import { undoably } from "./undo.js";

const FORMAT_VERSION = 1;
const KINDS = ["settings", "recordings", "meeting", "takes"];
const NO_ROOM = "This browser cannot keep your work: its storage is full or switched off. Download what you need.";
const NEWER = "What this browser has kept needs a newer voxtally. It is left alone, and nothing new is kept.";

const otherTabs = new BroadcastChannel("voxtally");
let [writes, hasLostWrite, lastAdded] = [0, false, 0];
askBeforeLeaving(() => writes > 0 || hasLostWrite);

const answerTo = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let refusal = NO_ROOM;
const database = await Promise.resolve()
  .then(() => {
    const request = indexedDB.open("voxtally", FORMAT_VERSION);
    request.onupgradeneeded = () => KINDS.forEach((kind) => request.result.createObjectStore(kind, { keyPath: "id" }));
    return answerTo(request);
  })
  .catch((error) => {
    if (error.name === "VersionError") refusal = NEWER;
  });
if (database) database.onversionchange = () => database.close();

/** Records of one kind: plain objects with an `id`, in the order they were `added`. Never change one in place. */
export class Collection {
  #kind;
  #records = new Map();
  #listeners = [];
  /** While this is false, changes stay in this tab's memory. */
  isKept = true;

  static async open(kind) {
    const collection = new Collection(kind);
    for (const record of (await collection.#read((store) => store.getAll())) ?? [])
      collection.#records.set(record.id, record);
    return collection;
  }

  constructor(kind) {
    this.#kind = kind;
    otherTabs.addEventListener("message", async ({ data }) => {
      if (data.kind !== kind) return;
      const stored = await Promise.all(data.ids.map((id) => this.#read((store) => store.get(id))));
      data.ids.forEach((id, at) => (stored[at] ? this.#records.set(id, stored[at]) : this.#records.delete(id)));
      this.#tell();
    });
  }

  get all() {
    return [...this.#records.values()].sort((one, other) => one.added - other.added);
  }

  get(id) {
    return this.#records.get(id);
  }

  /** Call `listener` after every change, whichever tab made it. */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** Add or replace. Resolves to whether they reached the browser's storage. */
  put(...records) {
    for (const record of records) this.#records.set(record.id, record);
    return this.#save(records, (store, record) => store.put(record));
  }

  /** Change some fields. A record that has been removed, in any tab, stays removed. */
  update(id, changes) {
    if (!this.get(id)) return;
    this.#records.set(id, { ...this.get(id), ...changes });
    this.#save([{ id }], (store) => {
      store.get(id).onsuccess = ({ target }) => target.result && store.put({ ...target.result, ...changes });
    });
  }

  remove(...records) {
    for (const { id } of records) this.#records.delete(id);
    this.#save(records, (store, { id }) => store.delete(id));
  }

  removeUndoably(message, ...records) {
    undoably(
      message,
      () => this.remove(...records),
      () => this.put(...records),
    );
  }

  /** Erase the stored copies, and leave this tab's. */
  eraseStored() {
    this.#write(this.all, (store, { id }) => store.delete(id));
  }

  #tell() {
    this.#listeners.forEach((listener) => listener());
  }

  #read(ask) {
    return database && answerTo(ask(database.transaction(this.#kind).objectStore(this.#kind)));
  }

  #save(records, change) {
    const written = this.isKept && this.#write(records, change);
    this.#tell();
    return written;
  }

  async #write(records, change) {
    if (!records.length) return true;
    writes++;
    try {
      const transaction = database.transaction(this.#kind, "readwrite");
      for (const record of records) change(transaction.objectStore(this.#kind), record);
      await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
      otherTabs.postMessage({ kind: this.#kind, ids: records.map(({ id }) => id) });
      return true;
    } catch {
      hasLostWrite = true;
      warn("storage", refusal);
      return false;
    } finally {
      writes--;
    }
  }
}

export function newRecord(fields) {
  lastAdded = Math.max(Date.now(), lastAdded + 1);
  return { id: crypto.getRandomValues(new Uint32Array(2)).join("-"), added: lastAdded, ...fields };
}
