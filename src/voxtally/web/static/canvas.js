// A canvas that stays sharp, and follows its size and the colour scheme.

import { SEGMENT_LABELS } from "./words.js";

const SCHEME = matchMedia("(prefers-color-scheme: dark)");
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
  const read = (name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  };
  colours = Object.fromEntries([...SEGMENT_LABELS, "ink", "quiet", "line", "edge", "well"].map(read));
  probe.remove();
  colours.hatching = hatching(colours.unsure);
}
SCHEME.addEventListener("change", readColours);

/** Returns a function that calls `draw(context, width, height, colours)` on a cleared canvas. */
export function painter(canvas, draw) {
  function paint() {
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width) return;
    if (!colours?.female) readColours();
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
