// Speaking time: adding it up, and showing it. Totals are summed from seconds, never averaged from shares.

import { element, fromTemplate } from "./dom.js";
import { dye, SEGMENT_LABELS, SPEECH_LABELS, swatch, titleOf } from "./labels.js";
import { length, percent } from "./words.js";

/** The sum of several `{label: seconds}`. */
export function sumSeconds(parts) {
  const sum = (label) => parts.reduce((total, part) => total + (part[label] ?? 0), 0);
  return Object.fromEntries(SEGMENT_LABELS.map((label) => [label, Number(sum(label).toFixed(3))]));
}

export const totalOf = (seconds) => Object.values(seconds).reduce((total, part) => total + part, 0);
export const femaleShare = ({ female, male }) => (female + male ? female / (female + male) : null);

export function shareInWords(seconds) {
  const share = femaleShare(seconds);
  if (share !== null) return `${percent(share)} sounds female`;
  const heard = SPEECH_LABELS.filter((label) => seconds[label]);
  return heard.map(titleOf).join(", ").toLowerCase() || "no speech";
}

/** The columns of a table of totals. */
export function tallyRow(seconds) {
  const share = femaleShare(seconds);
  const times = SEGMENT_LABELS.map((label) => [`${label}_seconds`, seconds[label]]);
  return { female_share: share && Number(share.toFixed(4)), ...Object.fromEntries(times) };
}

/** The speech alone, split by label. */
export function fillBar(bar, seconds) {
  const pieces = SPEECH_LABELS.filter((label) => seconds[label]).map((label) => {
    const piece = dye(element("span"), label);
    piece.style.flex = seconds[label] * 1000; // Factors that sum to less than 1 would not fill the bar.
    return piece;
  });
  bar.replaceChildren(...pieces);
}

/** The time under each of the labels, in a description list. */
export function fillTimes(list, seconds, labels) {
  const entries = labels.map((label) => {
    const time = element("dd", {}, length(seconds[label]));
    time.dataset.seconds = label;
    return element("div", {}, element("dt", {}, swatch(label), titleOf(label)), time);
  });
  list.replaceChildren(...entries);
}

/** Put a tally into `place`, and return the function that fills it. */
export function mountTally(place) {
  const parts = fromTemplate("tally");
  place.append(parts.root);
  return (seconds) => {
    const share = femaleShare(seconds);
    parts.share.textContent = percent(share);
    parts.caption.textContent =
      share === null
        ? "No speech that sounds female or male"
        : `of speaking time sounds female, and ${100 - Math.round(share * 100)}% male`;
    fillBar(parts.bar, seconds);
    fillTimes(parts.times, seconds, SEGMENT_LABELS);
  };
}
