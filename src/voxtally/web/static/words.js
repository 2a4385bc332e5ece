// How numbers are put to the reader.

export const NOTHING = "–";

/** Such as 1:05 or 2:01:05.3. */
export function clock(seconds, decimals = 0) {
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const pad = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${pad((whole / 60) % 60)}`;
  return `${minutes}:${pad(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** Such as 4.2 s, 3 min 5 s or 2 h 1 min. */
export function length(seconds) {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const percent = (share) => (share === null ? NOTHING : `${Math.round(share * 100)}%`);
export const hertz = (pitch) => (pitch ? `${Math.round(pitch)} Hz` : NOTHING);

/** The likelier side and its probability. Neither side is a top score, and no estimate is certain. */
export function leaning(probability) {
  return [percent(Math.min(Math.max(probability, 1 - probability), 0.99)), probability >= 0.5 ? "female" : "male"];
}

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const day = (time) => new Date(time).toLocaleDateString([], { month: "short", day: "numeric" });
export const hour = (time) => new Date(time).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
export const modelName = ({ name, version }) => `${name} ${version}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
