// Files that come in, and files that go out. None of this needs the server.

import { element } from "./dom.js";

const SAMPLE_BYTES = 1 << 16;
const FORMULA = /^'*(?:[\t\r]|\s*[=+\-@].)/s;

export const isJson = (file) => /\.json$/i.test(file.name);
export const stemOf = (name) => name.replace(/(?<=.)\.[^.]*$/, "");

/** Call `open` for each file. One that fails stops no other, and the error at the end names them all. */
export async function openEach(files, open) {
  const failures = [];
  for (const file of files) await open(file).catch((error) => failures.push(`${file.name}: ${error.message}`));
  if (failures.length) throw new Error(failures.join("\n"));
}

/** Tells files apart by samples of their content: a station's daily recordings share their name and size. */
export async function fingerprintOf(file) {
  const starts = [0.25, 0.5, 0.75, 1].map((part) => Math.max(Math.floor(part * file.size) - SAMPLE_BYTES, 0));
  const samples = new Blob(starts.map((start) => file.slice(start, start + SAMPLE_BYTES)));
  const bytes = new Uint8Array(await samples.arrayBuffer().catch(() => 0)); // Its upload will give the cause.
  // FNV-1a, since browsers offer their own digests only over HTTPS.
  return `${file.size}-${bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 2166136261) >>> 0}`;
}

export function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** As the command writes CSV: text that a spreadsheet would run as a formula gets an apostrophe in front. */
export function csvOf(rows) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    const text = FORMULA.test(value) ? `'${value}` : value;
    return /[",;|\t\r\n]|^ /.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const columns = Object.keys(rows[0]);
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  return new Blob(
    lines.map((line) => `${line.map(cell).join(",")}\n`),
    { type: "text/csv" },
  );
}
