// Every call to the server. A failure is an Error whose message a user can act on.

import { sentence } from "./words.js";

export const UNREACHABLE = "The server cannot be reached. Is voxtally serve still running?";
const PATIENCE = 20_000; // Milliseconds.
const MEGABYTE = 1 << 20;

let token = sessionStorage.getItem("token") ?? "";
/** The answer of /api/info. */
export let info;

/** Fires `admitted` when the server lets us in, and `refused` when it wants another token. */
export const access = new EventTarget();

export async function connect(newToken = token) {
  token = newToken;
  info = await (await call("info", { signal: AbortSignal.timeout(PATIENCE) })).json();
  sessionStorage.setItem("token", token);
  access.dispatchEvent(new Event("admitted"));
}

export async function post(route, fields) {
  return call(route, { method: "POST", body: await formOf(fields) });
}

/** The file that the server writes from a timeline's JSON. */
export async function exported(body, format) {
  const answer = await call(
    `export?format=${format}`,
    { method: "POST", body },
    { "Content-Type": "application/json" },
  );
  return answer.blob();
}

/** A recording's timeline, waveform and tracks. `report` gets the stage, and the part of it that is done, if known. */
export async function overview(fields, signal, report = () => {}) {
  const form = await formOf(fields);
  signal?.throwIfAborted();
  const request = new XMLHttpRequest(); // fetch cannot tell how far an upload has come.
  const lastLine = () => JSON.parse(request.responseText.split("\n").at(-2) ?? "{}");
  request.upload.onprogress = (event) => report("Sending", event.loaded / event.total);
  request.onprogress = () => {
    const { seconds, total } = lastLine();
    if (seconds !== undefined) report(seconds ? "Listening" : "Waiting", total ? seconds / total : null);
  };
  await new Promise((resolve, reject) => {
    request.onload = resolve;
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.open("POST", "api/overview");
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.send(form);
  });
  if (request.status !== 200) throw refusal(request.status, request.responseText);
  const { result, detail } = lastLine();
  if (!result) throw detail ? refusal(422, JSON.stringify(lastLine())) : new Error(UNREACHABLE);
  return result;
}

/** A curve, as the server sends it. */
export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export function liveSocket(options) {
  const address = new URL("api/live", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  address.search = new URLSearchParams({ ...options, ...(token && { token }) });
  return new WebSocket(address);
}

async function formOf(fields) {
  const limit = info.limits.upload_mb;
  if (fields.file.size > limit * MEGABYTE) throw new Error(`The file is past this server's limit of ${limit} MB.`);
  await fields.file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error("This cannot be read. If it is a folder, drop the files that it holds.");
    });
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value !== null && value !== undefined) form.set(name, value);
  return form;
}

async function call(route, options = {}, headers = {}) {
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(`api/${route}`, { ...options, headers }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

/** Its message leaves out the file's name, which the page shows beside it. */
function refusal(status, text) {
  if (status === 401) {
    access.dispatchEvent(new Event("refused"));
    return new Error("The server needs its token.", { cause: status });
  }
  const { detail, cause } = text.startsWith('{"detail"') ? JSON.parse(text) : {};
  return new Error(sentence(cause ?? detail ?? `The server answered with status ${status}.`), { cause: status });
}
