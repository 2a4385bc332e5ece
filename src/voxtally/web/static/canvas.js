// A canvas that stays sharp, and follows its size and the colour scheme.

import { colourOf, isUndecided, SEGMENT_LABELS } from "./labels.js";
import { clock } from "./words.js";

const SCHEME = matchMedia("(prefers-color-scheme: dark)");
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200];
let colours;

function hatching(colour) {
  const size = 6;
  const context = new OffscreenCanvas(size, size).getContext("2d");
  context.fillStyle = colour;
  for (let y = 0; y < size; y++) for (const x of [-y, size - y]) context.fillRect(x, y, size / 2, 1);
  return context.createPattern(context.canvas, "repeat");
}

function readColours() {
  // A custom property's light-dark() is only resolved once it is used as a colour.
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.forcedColorAdjust = "none";
  const read = (colour) => {
    probe.style.color = colour;
    return getComputedStyle(probe).color;
  };
  const table = (names, value) => Object.fromEntries(names.map((name) => [name, value(name)]));
  colours = table(["ink", "quiet", "line", "edge", "well"], (name) => read(`var(--${name})`));
  colours.labels = table(SEGMENT_LABELS, (label) => read(colourOf(label)));
  colours.fills = table(SEGMENT_LABELS, (label) => (isUndecided(label) ? hatching : String)(colours.labels[label]));
  probe.remove();
}
SCHEME.addEventListener("change", () => (colours = undefined));

/** Returns a function that calls `draw(context, width, height, colours)` on a cleared canvas. */
export function painter(canvas, draw) {
  function paint() {
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width) return;
    if (!colours) readColours();
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
    draw(context, width, height, colours);
  }
  new ResizeObserver(paint).observe(canvas);
  SCHEME.addEventListener("change", paint);
  return paint;
}

/** Round times within the span, each with its text and its place along the width. */
export function* timeTicks(start, span, width) {
  const tick = TICKS.find((step) => (step / span) * width > 64) ?? span;
  for (let count = Math.max(Math.ceil(start / tick), 0); count * tick < start + span; count++)
    yield { x: Math.round(((count * tick - start) / span) * width), text: clock(count * tick, tick < 1 ? 1 : 0) };
}
