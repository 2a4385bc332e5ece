// The labels, which all come from the server. A label says how a voice sounds, not who someone is.

import { element } from "./dom.js";

/** The two ends of `female_probability`, and the two terms of `female_share`. */
export const SIDES = ["male", "female"];
export const SEGMENT_LABELS = [];
export const SPEECH_LABELS = [];
const known = new Map();

export const titleOf = (label) => known.get(label)?.title ?? label;
export const meaningOf = (label) => known.get(label)?.meaning;
export const isUndecided = (label) => known.get(label)?.is_undecided ?? false;
/** Whether it was chosen by the female probability, so that this may stand beside it. */
export const leans = (label) => SIDES.includes(label) || isUndecided(label);
export const colourOf = (label) => `var(--label-${SEGMENT_LABELS.indexOf(label)}, var(--line))`;

export function learnLabels({ labels, verdicts }) {
  const { style } = document.documentElement;
  for (const label of [...labels, ...verdicts]) known.set(label.name, { ...known.get(label.name), ...label });
  labels.forEach(({ name, colour, is_speech }, index) => {
    SEGMENT_LABELS.push(name);
    if (is_speech) SPEECH_LABELS.push(name);
    style.setProperty(`--label-${index}`, `light-dark(${colour}, ${onDark(colour)})`);
  });
  SIDES.forEach((label, index) => style.setProperty(`--side-${index}`, colourOf(label)));
}

/** On a dark page, a grey keeps its distance from the ground, and a colour gets lighter. */
function onDark(colour) {
  const channels = colour.match(/\w\w/g).map((digits) => parseInt(digits, 16));
  const isGrey = Math.max(...channels) - Math.min(...channels) < 32;
  return `oklch(from ${colour} calc(${isGrey ? "1.22 - l" : "0.38 + 0.55 * l"}) c h)`;
}

/** Give a swatch or a piece of a bar the look of a label. */
export function dye(node, label) {
  node.dataset.label = label ?? "";
  node.classList.toggle("hatched", isUndecided(label));
  node.style.setProperty("--colour", colourOf(label));
  return node;
}

export const swatch = (label) => dye(element("span", { className: "swatch" }), label);
