// The takes side by side, from the oldest: position, pitch and resonance. It marks no goal.

import { painter } from "./canvas.js";
import { day } from "./words.js";

const [AXIS, MARGIN, HEADING, RULER] = [46, 18, 28, 24]; // Pixels.
// `span` is the least that a lane shows, so that noise does not look like change.
const LANES = [
  {
    title: "Position",
    share: 0.46,
    span: 0,
    valueOf: (take) => take.position,
    marks: { 25: "Typical man's voice", 75: "Typical woman's voice" },
  },
  { title: "Pitch, Hz", share: 0.27, span: 40, valueOf: (take) => take.clip.median_f0 },
  { title: "Resonance, Hz", share: 0.27, span: 240, valueOf: (take) => take.resonance },
];

/** `state()` gives `{takes, chosen}`. A click calls `onChoose` with the nearest take. Returns the repaint. */
export function mountProgress(canvas, state, onChoose) {
  const xOf = (index, count) => AXIS + ((index + 0.5) / count) * (canvas.clientWidth - AXIS - MARGIN);
  canvas.onclick = ({ offsetX }) => {
    const { takes } = state();
    const index = Math.floor(((offsetX - AXIS) / (canvas.clientWidth - AXIS - MARGIN)) * takes.length);
    if (takes[index]) onChoose(takes[index]);
  };

  return painter(canvas, (context, width, height, colours) => {
    const { takes, chosen } = state();
    const xs = takes.map((_, index) => xOf(index, takes.length));
    const write = (text, x, y, textAlign, fillStyle = colours.quiet) =>
      Object.assign(context, { textAlign, fillStyle }).fillText(text, x, y);
    const fill = (fillStyle, ...box) => Object.assign(context, { fillStyle }).fillRect(...box);

    let free = 0; // Where the next date may stand.
    takes.forEach(({ time }, index) => {
      if (index && new Date(time).toDateString() === new Date(takes[index - 1].time).toDateString()) return;
      const [x, textWidth] = [xOf(index - 0.5, takes.length), context.measureText(day(time)).width];
      fill(colours.edge, Math.round(x), height - RULER, 1, 5);
      const left = Math.min(x, width - textWidth - 4);
      if (left < free) return;
      write(day(time), left, height - RULER / 2 + 2, "left");
      free = left + textWidth + 12;
    });

    let top = 0;
    for (const { title, share, span, valueOf, marks = {} } of LANES) {
      const bottom = top + share * (height - RULER);
      const values = takes.map(valueOf);
      const [low, high] = rangeOf(
        [...values.filter((value) => value !== null), ...Object.keys(marks).map(Number)],
        span,
      );
      const yOf = (value) => bottom - 12 - ((value - low) / (high - low)) * (bottom - 12 - top - HEADING - 6);
      write(title, 10, top + HEADING / 2 + 2, "left", colours.ink);
      fill(colours.line, 0, Math.round(bottom), width, 1);
      for (const value of Object.keys(marks).length ? Object.keys(marks) : [low, high].filter(Number.isFinite)) {
        fill(colours.line, AXIS, Math.round(yOf(value)), width - AXIS - MARGIN, 1);
        write(value, AXIS - 8, yOf(value) + 1, "right");
        if (marks[value]) write(marks[value], width - MARGIN, yOf(value) - 8, "right");
      }

      Object.assign(context, { strokeStyle: colours.ink, lineWidth: 1.5, lineJoin: "round" }).beginPath();
      values.forEach((value, at) => value === null || takes[at].is_sung || context.lineTo(xs[at], yOf(value)));
      context.stroke();
      values.forEach((value, at) => {
        if (value === null) return;
        context.beginPath();
        context.arc(xs[at], yOf(value), takes[at].id === chosen ? 5 : takes.length > 60 ? 1 : 2.5, 0, 2 * Math.PI);
        context.fillStyle = takes[at].is_sung ? colours.well : colours.ink;
        context.fill();
        context.stroke();
      });
      top = bottom;
    }
  });
}

/** Round bounds around the values, at least `span` apart. */
function rangeOf(values, span) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const spare = Math.max(span - (most - least), 0) / 2;
  return [Math.floor((least - spare) / 10) * 10, Math.ceil((most + spare) / 10) * 10];
}
