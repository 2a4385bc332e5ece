// How labels and numbers are put to the reader. A label says how a voice sounds, not who someone is.

export const SEGMENT_LABELS = [];
export const SPEECH_LABELS = [];
export const NAMES = { mixed: "Sounds like both", no_speech: "No speech" };

/** Take the labels of a timeline from the server's `/api/info`. */
export function learnLabels(labels) {
  for (const { name, title, colour, is_speech } of labels.filter(({ name }) => !(name in NAMES))) {
    SEGMENT_LABELS.push(name);
    if (is_speech) SPEECH_LABELS.push(name);
    NAMES[name] = title;
    const root = document.documentElement;
    if (!getComputedStyle(root).getPropertyValue(`--${name}`)) root.style.setProperty(`--${name}`, colour);
  }
}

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

/** An error's cause, for a place where the file's name already stands. */
export function causeOf(error, fileName) {
  const cause = error.message.replace(`${fileName}: `, "");
  return cause[0].toUpperCase() + cause.slice(1) + (/[.?]$/.test(cause) ? "" : ".");
}
