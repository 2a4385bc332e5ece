// The timeline over the waveform, and the small map beneath it: drawing, zooming and dragging.

import { painter, timeTicks } from "./canvas.js";
import { SPEECH_LABELS, titleOf } from "./labels.js";

const [RULER, BAND, MARK] = [24, 24, 4]; // Heights in pixels.
const CLOSEST_SPAN = 1; // Seconds.
const PEAKS_IN_SECOND = 100;
const PEAKS_SAMPLED = 200; // For each column at most, so that a day draws as fast as an hour.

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
        this.#markCorrections(context, 0, this.#timeline.duration, width, height - MARK, colours);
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

  /** What `show` needs to bring the same view back. */
  get view() {
    return { start: this.#start, span: this.#span };
  }

  show(timeline, peaks, time, { start = 0, span = Infinity } = {}) {
    [this.#timeline, this.#peaks, this.#time] = [timeline, peaks ?? [], time];
    this.#span = Math.min(span, timeline.duration);
    this.#start = Math.min(start, timeline.duration - this.#span);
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
    if (hasMoved && !this.#shows(time)) this.#look(time - this.#span / 10, this.#span);
    else this.#placeMarks();
  }

  /** Magnify by `factor`, keeping the time `around` in its place. */
  zoom(factor, around = this.#shows(this.#time) ? this.#time : this.#start + this.#span / 2) {
    const span = this.#allowed(this.#span / factor);
    this.#look(around - ((around - this.#start) * span) / this.#span, span);
    this.#onChange();
  }

  #allowed(span) {
    return Math.min(Math.max(span, CLOSEST_SPAN), this.#timeline.duration);
  }

  #shows(time) {
    return this.#start <= time && time <= this.#start + this.#span;
  }

  #look(start, span) {
    [this.#start, this.#span] = [Math.max(Math.min(start, this.#timeline.duration - span), 0), span];
    this.#painters[0]();
    this.#placeMarks();
  }

  #listen(onSeek) {
    const { timeline, minimap } = this.#parts;
    const along = (event, node) => (event.clientX - node.getBoundingClientRect().left) / node.offsetWidth;
    const timeAt = (event) => this.#start + along(event, timeline) * this.#span;
    const grips = new Map(); // For each finger or mouse: where it is, and the time that it holds.
    let isDrag = false;
    timeline.onpointerdown = (event) => {
      if (event.pointerType !== "touch") timeline.setPointerCapture(event.pointerId); // A touch is captured already.
      if (event.isPrimary) grips.clear();
      grips.set(event.pointerId, { from: event.clientX, at: along(event, timeline), time: timeAt(event) });
      isDrag = grips.size > 1;
    };
    timeline.onpointermove = (event) => {
      const grip = grips.get(event.pointerId);
      if (!grip) return;
      grip.at = along(event, timeline);
      isDrag ||= Math.abs(event.clientX - grip.from) > 4 && this.canZoomOut;
      if (!isDrag) return;
      const [one, other] = grips.values();
      const span = other
        ? this.#allowed(Math.abs((other.time - one.time) / (other.at - one.at)) || this.#span)
        : this.#span;
      this.#look(one.time - one.at * span, span);
      this.#onChange();
    };
    timeline.onpointerup = timeline.onpointercancel = (event) => grips.delete(event.pointerId);
    timeline.onclick = (event) => isDrag || onSeek(timeAt(event));
    timeline.addEventListener(
      "wheel",
      (event) => {
        // A pinch on a touchpad arrives as the wheel with Ctrl.
        if (event.ctrlKey || event.metaKey)
          this.zoom(2 ** Math.max(-0.5, Math.min(-event.deltaY / 50, 0.5)), timeAt(event));
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
          this.#look(this.#start + (event.deltaX / timeline.offsetWidth) * this.#span, this.#span);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
    minimap.onpointerdown = minimap.onpointermove = (event) => {
      if (event.type === "pointerdown") minimap.setPointerCapture(event.pointerId);
      if (minimap.hasPointerCapture(event.pointerId))
        this.#look(along(event, minimap) * this.#timeline.duration - this.#span / 2, this.#span);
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
      return Object.keys(seconds).sort((one, other) => seconds[other] - seconds[one])[0];
    });
  }

  #markCorrections(context, start, span, width, top, colours) {
    context.fillStyle = colours.ink;
    for (const segment of this.#timeline.corrections) {
      const [from, to] = [segment.start, segment.end].map((time) => ((time - start) / span) * width);
      context.fillRect(from, top, Math.max(to - from, 2), MARK);
    }
  }

  #drawWave(context, width, height, colours) {
    const labels = this.#columnLabels(this.#start, this.#span, width);
    const top = RULER + BAND;
    context.globalAlpha = 0.13;
    drawBand(context, labels, top, height - top, colours);
    context.globalAlpha = 1;
    drawBand(context, labels, RULER, BAND, colours, true);
    this.#markCorrections(context, this.#start, this.#span, width, top, colours);

    const perColumn = (this.#span * PEAKS_IN_SECOND) / width;
    const stride = Math.ceil(perColumn / PEAKS_SAMPLED);
    labels.forEach((label, x) => {
      const first = this.#start * PEAKS_IN_SECOND + x * perColumn;
      let peak = 0;
      for (let index = Math.floor(first); index < first + perColumn; index += stride)
        peak = Math.max(peak, this.#peaks[index] ?? 0);
      const size = Math.max((peak / 255) ** 0.7 * (height - top - 12), 1);
      context.fillStyle = SPEECH_LABELS.includes(label) ? colours.labels[label] : colours.edge;
      context.fillRect(x, (top + height - size) / 2, 1.5, size); // Overlapping, or a zoomed screen shows seams.
    });

    for (const { x, text } of timeTicks(this.#start, this.#span, width)) {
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
    context.fillStyle = colours.fills[label];
    context.fillRect(first, top, x - first, height);
    const name = withNames && [titleOf(label), label].find((text) => context.measureText(text).width + 16 < x - first);
    if (name) {
      context.fillStyle = colours.well; // Text can be read on this, whatever the label's colour.
      context.beginPath();
      context.roundRect(first + 4, top + 4, context.measureText(name).width + 8, height - 8, 4);
      context.fill();
      context.fillStyle = colours.ink;
      context.fillText(name, first + 8, top + height / 2 + 0.5);
    }
    first = x;
  }
}
