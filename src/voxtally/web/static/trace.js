// Two curves over time, on fixed axes so that takes compare: how the voice sounds, and its pitch.

import { painter } from "./canvas.js";

const PITCH_RANGE = [65, 420];
const PITCH_LINES = [100, 200, 300];
const [AXIS, MARGIN] = [104, 12]; // Pixels.

/** `curves()` gives `{scores, pitches}`, spread evenly over the width, with null for gaps. Returns the repaint. */
export function mountTrace(canvas, curves) {
  return painter(canvas, (context, width, height, colours) => {
    const { scores, pitches } = curves();
    const split = height * 0.44;
    const between = (bottom, top, part) => bottom + (top - bottom) * Math.max(0, Math.min(part, 1));
    const scoreY = (score) => between(split - MARGIN, MARGIN + 2, score);
    const pitchY = (hz) =>
      between(height - 4, split + 4, Math.log(hz / PITCH_RANGE[0]) / Math.log(PITCH_RANGE[1] / PITCH_RANGE[0]));

    function rule(y, text) {
      context.fillStyle = colours.line;
      context.fillRect(AXIS, Math.round(y), width - AXIS - MARGIN, 1);
      context.fillStyle = colours.quiet;
      context.textAlign = "right";
      context.fillText(text, AXIS - 8, y + 1, AXIS - 16);
    }

    function curve(values, toY, style, isJump = () => false) {
      Object.assign(context, { strokeStyle: style, lineWidth: 2.25, lineCap: "round", lineJoin: "round" });
      context.beginPath();
      values.forEach((value, index) => {
        if (value === null) return;
        const [x, before] = [
          AXIS + ((index + 0.5) / values.length) * (width - AXIS - MARGIN),
          values[index - 1] ?? null,
        ];
        if (before === null || isJump(value / before)) context.moveTo(x - 0.1, toY(value));
        context.lineTo(x, toY(value));
      });
      context.stroke();
    }

    rule(scoreY(1), "Sounds female");
    rule(scoreY(0.5), "");
    rule(scoreY(0), "Sounds male");
    for (const hz of PITCH_LINES) rule(pitchY(hz), `${hz} Hz`);
    context.fillStyle = colours.line;
    context.fillRect(0, Math.round(split) + 2, width, 1);

    const shade = context.createLinearGradient(0, scoreY(0), 0, scoreY(1));
    ["male", "unsure", "female"].forEach((label, at) => shade.addColorStop(at / 2, colours[label]));
    curve(scores, scoreY, shade);
    curve(pitches, pitchY, colours.ink, (ratio) => ratio > 1.5 || ratio < 1 / 1.5);
  });
}
