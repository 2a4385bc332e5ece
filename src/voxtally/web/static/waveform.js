// The timeline over the waveform, and the small map beneath it: drawing, zooming and dragging.

import { painter } from "./canvas.js";
import { clock, NAMES, SEGMENT_LABELS } from "./words.js";

const [RULER, BAND] = [24, 24]; // Heights in pixels.
const CLOSEST_SPAN = 1; // Seconds.
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200];
const PEAKS_IN_SECOND = 100;
const PEAKS_SAMPLED = 200; // For each column at most, so that a day draws as fast as an hour.
const DARK_TEXT = "#111"; // On the colours that are light in both schemes.
const SHORT_NAMES = { female: "Female", male: "Male" };

export class Waveform {
  #parts;
  #painters;
  #timeline;
  #peaks;
  #start = 0;
  #span = 1;
  #time = 0;
  #onChange;

  constructor(parts, onSeek, onChange) {
    [this.#parts, this.#onChange] = [parts, onChange];
    this.#painters = [
      painter(parts.wave, (...surface) => this.#drawWave(...surface)),
      painter(parts.map, (context, width, height, colours) => {
        drawBand(context, this.#columnLabels(0, this.#timeline.duration, width), 0, height, colours);
      }),
    ];
    this.#listen(onSeek);
  }

  get span() {
    return this.#span;
  }

  get canZoomIn() {
    return this.#span > CLOSEST_SPAN;
  }

  get canZoomOut() {
    return this.#span < this.#timeline.duration;
  }

  show(timeline, peaks) {
    [this.#timeline, this.#peaks, this.#start, this.#span, this.#time] = [timeline, peaks, 0, timeline.duration, 0];
    this.redraw();
  }

  redraw() {
    this.#painters.forEach((paint) => paint());
    this.#placeMarks();
  }

  /** Move the playhead, and turn the page if it leaves the view. */
  follow(time) {
    const hasMoved = time !== this.#time;
    this.#time = time;
    if (hasMoved && !this.#shows(time)) this.#view(time - this.#span / 10, this.#span);
    else this.#placeMarks();
  }

  /** Magnify by `factor`, keeping the time `around` in its place. */
  zoom(factor, around = this.#shows(this.#time) ? this.#time : this.#start + this.#span / 2) {
    const span = Math.min(Math.max(this.#span / factor, CLOSEST_SPAN), this.#timeline.duration);
    this.#view(around - ((around - this.#start) * span) / this.#span, span);
    this.#onChange();
  }

  #shows(time) {
    return this.#start <= time && time <= this.#start + this.#span;
  }

  #view(start, span) {
    [this.#start, this.#span] = [Math.max(Math.min(start, this.#timeline.duration - span), 0), span];
    this.#painters[0]();
    this.#placeMarks();
  }

  #listen(onSeek) {
    const { timeline, minimap } = this.#parts;
    const along = (event, node) => (event.clientX - node.getBoundingClientRect().left) / node.offsetWidth;
    const timeAt = (event) => this.#start + along(event, timeline) * this.#span;
    let grip;
    timeline.onpointerdown = (event) => {
      timeline.setPointerCapture(event.pointerId);
      grip = { x: event.clientX, time: timeAt(event), isDrag: false };
    };
    timeline.onpointermove = (event) => {
      if (!timeline.hasPointerCapture(event.pointerId)) return;
      grip.isDrag ||= Math.abs(event.clientX - grip.x) > 4 && this.canZoomOut;
      if (grip.isDrag) this.#view(this.#start + grip.time - timeAt(event), this.#span);
    };
    timeline.onclick = (event) => grip?.isDrag || onSeek(timeAt(event));
    timeline.addEventListener(
      "wheel",
      (event) => {
        // A pinch on a touchpad arrives as the wheel with Ctrl.
        if (event.ctrlKey || event.metaKey)
          this.zoom(2 ** Math.max(-0.5, Math.min(-event.deltaY / 50, 0.5)), timeAt(event));
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
          this.#view(this.#start + (event.deltaX / timeline.offsetWidth) * this.#span, this.#span);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
    minimap.onpointerdown = minimap.onpointermove = (event) => {
      if (event.type === "pointerdown") minimap.setPointerCapture(event.pointerId);
      if (minimap.hasPointerCapture(event.pointerId))
        this.#view(along(event, minimap) * this.#timeline.duration - this.#span / 2, this.#span);
    };
  }

  #placeMarks() {
    const { playhead, selection, window } = this.#parts;
    const inView = (time) => Math.max(-0.1, Math.min((time - this.#start) / this.#span, 1.1));
    const stretch = (node, from, to) =>
      Object.assign(node.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
    const { start, end } = this.#timeline.segments[this.#timeline.indexAt(this.#time)];
    this.#parts.minimap.classList.toggle("whole", !this.canZoomOut);
    playhead.style.left = `${100 * inView(this.#time)}%`;
    stretch(selection, inView(start), inView(end));
    stretch(window, this.#start / this.#timeline.duration, (this.#start + this.#span) / this.#timeline.duration);
  }

  /** For each column of pixels, the label that fills most of it. */
  #columnLabels(start, span, width) {
    const { segments } = this.#timeline;
    return Array.from({ length: width }, (_, x) => {
      const [from, to] = [start + (x * span) / width, start + ((x + 1) * span) / width];
      const seconds = {};
      for (let index = this.#timeline.indexAt(from); segments[index]?.start < to; index++) {
        const segment = segments[index];
        seconds[segment.label] =
          (seconds[segment.label] ?? 0) + Math.min(segment.end, to) - Math.max(segment.start, from);
      }
      return SEGMENT_LABELS.reduce((best, label) => (seconds[label] > (seconds[best] ?? 0) ? label : best), "silence");
    });
  }

  #drawWave(context, width, height, colours) {
    const labels = this.#columnLabels(this.#start, this.#span, width);
    const top = RULER + BAND;
    context.globalAlpha = 0.13;
    drawBand(context, labels, top, height - top, colours);
    context.globalAlpha = 1;
    drawBand(context, labels, RULER, BAND, colours, true);

    const perColumn = (this.#span * PEAKS_IN_SECOND) / width;
    const stride = Math.ceil(perColumn / PEAKS_SAMPLED);
    labels.forEach((label, x) => {
      const first = this.#start * PEAKS_IN_SECOND + x * perColumn;
      let peak = 0;
      for (let index = Math.floor(first); index < first + perColumn; index += stride)
        peak = Math.max(peak, this.#peaks[index] ?? 0);
      const size = Math.max((peak / 255) ** 0.7 * (height - top - 12), 1);
      context.fillStyle = colours[label === "silence" ? "edge" : label];
      context.fillRect(x, (top + height - size) / 2, 1.5, size); // Overlapping, or a zoomed screen shows seams.
    });

    const tick = TICKS.find((step) => (step / this.#span) * width > 72) ?? this.#span;
    for (let count = Math.ceil(this.#start / tick); count * tick < this.#start + this.#span; count++) {
      const x = Math.round(((count * tick - this.#start) / this.#span) * width);
      const text = clock(count * tick, tick < 1 ? 1 : 0);
      context.fillStyle = colours.edge;
      context.fillRect(x, RULER - 7, 1, 7);
      context.fillStyle = colours.quiet;
      if (x + 8 + context.measureText(text).width < width) context.fillText(text, x + 6, RULER / 2 + 1);
    }
  }
}

function drawBand(context, labels, top, height, colours, withNames = false) {
  for (let first = 0, x = 1; x <= labels.length; x++) {
    const label = labels[first];
    if (labels[x] === label) continue;
    context.fillStyle = label === "unsure" ? colours.hatching : colours[label];
    context.fillRect(first, top, x - first, height);
    const name =
      withNames &&
      [NAMES[label], SHORT_NAMES[label] ?? NAMES[label]].find(
        (text) => context.measureText(text).width + 12 < x - first,
      );
    if (name) {
      context.fillStyle = colours[label === "unsure" ? "well" : label];
      context.fillRect(first + 3, top + 4, context.measureText(name).width + 6, height - 8);
      context.fillStyle = { female: DARK_TEXT, music: DARK_TEXT, male: colours.well }[label] ?? colours.ink;
      context.fillText(name, first + 6, top + height / 2 + 0.5);
    }
    first = x;
  }
}
