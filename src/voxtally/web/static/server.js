// Every call to the server. A failure is an Error whose message a user can act on.

const UNREACHABLE = "The server cannot be reached. Is voxtally serve still running?";
const MEGABYTE = 1 << 20;

let token = sessionStorage.getItem("token") ?? "";
/** The answer of /api/info. */
export let info;

/** Whether the server lets us in. */
export async function connect(newToken = token) {
  token = newToken;
  try {
    info = await (await call("info")).json();
  } catch (error) {
    if (error.cause === 401) return false;
    throw error;
  }
  sessionStorage.setItem("token", token);
  return true;
}

export async function post(route, fields, signal) {
  return call(route, { method: "POST", body: await formOf(fields), signal });
}

/** A file that the server writes from `content`. */
export async function exported(route, content) {
  const options = { method: "POST", body: JSON.stringify(content) };
  return (await call(`export${route}`, options, { "Content-Type": "application/json" })).blob();
}

export function exportedTable(rows) {
  return exported("/table", { columns: Object.keys(rows[0]), rows });
}

/** A recording's timeline and curves. `report` gets the stage, and the part of it that is done, if known. */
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
  if (!result) throw new Error(detail ?? UNREACHABLE);
  return result;
}

/** One of an overview's curves. */
export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export function liveSocket(sampleRate) {
  const address = new URL("api/live", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  address.search = new URLSearchParams({ sample_rate: sampleRate, ...(token && { token }) });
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
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  return form;
}

async function call(route, options = {}, headers = {}) {
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(`api/${route}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

function refusal(status, text) {
  const detail = text.startsWith('{"detail"') ? JSON.parse(text).detail : `The server answered with status ${status}.`;
  return new Error(detail, { cause: status });
}
