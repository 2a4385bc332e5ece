// Two curves over time, on fixed axes so that takes compare: how the voice sounds, and its pitch.

import { painter, timeTicks } from "./canvas.js";
import { SIDES, titleOf } from "./labels.js";

const PITCH_RANGE = [65, 420];
const PITCH_LINES = [100, 200, 300];
const [AXIS, MARGIN, RULER] = [104, 12, 20]; // Pixels.

/**
 * `curves()` gives `{scores, pitches, start, span}`: values spread evenly over that time, with null for gaps.
 * Returns the repaint.
 */
export function mountTrace(canvas, curves) {
  return painter(canvas, (context, width, fullHeight, colours) => {
    const { scores, pitches, start, span } = curves();
    const height = fullHeight - RULER;
    const split = height * 0.44;
    const between = (bottom, top, part) => bottom + (top - bottom) * Math.max(0, Math.min(part, 1));
    const scoreY = (score) => between(split - MARGIN, MARGIN + 2, score);
    const [low, high] = [PITCH_RANGE[0], Math.max(PITCH_RANGE[1], ...pitches)]; // Singing may go higher.
    const pitchY = (hz) => between(height - 4, split + 6, Math.log(hz / low) / Math.log(high / low));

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

    SIDES.forEach((label, score) => rule(scoreY(score), titleOf(label)));
    rule(scoreY(0.5), "");
    for (const hz of PITCH_LINES) rule(pitchY(hz), `${hz} Hz`);
    context.fillStyle = colours.line;
    context.fillRect(0, Math.round(split) + 2, width, 1);
    context.textAlign = "center";
    for (const { x, text } of timeTicks(start, span, width - AXIS - MARGIN)) {
      context.fillStyle = colours.edge;
      context.fillRect(AXIS + x, height - 4, 1, 5);
      context.fillStyle = colours.quiet;
      context.fillText(text, Math.min(AXIS + x, width - 20), height + RULER / 2);
    }

    const shade = context.createLinearGradient(0, scoreY(0), 0, scoreY(1));
    SIDES.forEach((label, score) => shade.addColorStop(score, colours.labels[label]));
    shade.addColorStop(0.5, colours.quiet);
    curve(scores, scoreY, shade);
    curve(pitches, pitchY, colours.ink, (ratio) => ratio > 1.5 || ratio < 1 / 1.5);
  });
}
