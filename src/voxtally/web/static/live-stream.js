// One tally of live audio, over as many connections as it takes. Audio waits here until the server has counted it.

import { connect, liveSocket } from "./server.js";
import { sumSeconds, totalOf } from "./tally.js";

const MOST_WAITING = 600; // Seconds of audio.
const MOST_UNANSWERED = 10;
const LATE = 3000; // Milliseconds without an answer that is due.
const DEAD = 20_000;
const CHECK_EVERY = 500;
const BUSY = "The server is too busy to listen.";
const SILENT = "The server is not answering.";

export class LiveStream {
  #options;
  #onUpdate;
  #blocks = []; // All of one length.
  #blockSeconds = 0;
  #earlier = {}; // The tally of the connections before this one.
  #link;
  #answeredAt = performance.now();
  #cause;
  #isProbing = false;
  #onFinished;
  #timer;

  /** `onTrouble` gets the cause, or nothing, twice a second. */
  constructor(options, onUpdate, onTrouble) {
    [this.#options, this.#onUpdate] = [options, onUpdate];
    this.#open();
    this.#timer = setInterval(() => onTrouble(this.#check()), CHECK_EVERY);
  }

  push(block) {
    this.#blockSeconds = block.length / this.#options.sample_rate;
    if (this.#blocks.length * this.#blockSeconds < MOST_WAITING) this.#blocks.push(block);
    this.#send();
  }

  /** Resolves after the last update, or once it is clear that none is coming. */
  finish() {
    return new Promise((resolve) => {
      this.#onFinished = () => {
        this.#timer = clearInterval(this.#timer);
        this.#close();
        resolve();
      };
      this.#send();
    });
  }

  #open() {
    const socket = liveSocket(this.#options);
    // `sent` and `counted` are in blocks, and `time` is how many seconds have been answered.
    this.#link = { socket, openedAt: performance.now(), sent: 0, counted: 0, time: 0, seconds: {} };
    socket.onopen = () => this.#send();
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = ({ code }) => {
      if (code === 1000 && this.#link.isFinished) return this.#onFinished();
      if (code === 1006 && !this.#link.sent) this.#cause = BUSY;
      this.#close();
    };
  }

  #close() {
    if (!this.#link) return;
    const { socket, seconds } = this.#link;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    [this.#earlier, this.#link] = [sumSeconds([this.#earlier, seconds]), undefined];
  }

  #send() {
    const link = this.#link;
    if (link?.socket.readyState !== WebSocket.OPEN || link.isFinished) return;
    const next = () => this.#blocks[link.sent - link.counted];
    for (; next() && this.#unanswered() < MOST_UNANSWERED; link.sent++) link.socket.send(next());
    link.isFinished = this.#onFinished && !next();
    if (link.isFinished) link.socket.send("finish");
  }

  #unanswered() {
    return this.#link.sent * this.#blockSeconds - this.#link.time;
  }

  #receive(update) {
    this.#cause = update.detail;
    if (this.#cause) return;
    const link = Object.assign(this.#link, { time: update.time, seconds: update.seconds });
    const counted = Math.floor(totalOf(update.seconds) / this.#blockSeconds + 0.1);
    link.counted += this.#blocks.splice(0, counted - link.counted).length;
    this.#answeredAt = performance.now();
    const [time, seconds] = [totalOf(this.#earlier) + update.time, sumSeconds([this.#earlier, update.seconds])];
    this.#onUpdate({ ...update, time, seconds });
    this.#send();
  }

  /** Mends the connection, and returns what is wrong with it. */
  #check() {
    const [now, link] = [performance.now(), this.#link];
    const isOpen = link?.socket.readyState === WebSocket.OPEN;
    if (isOpen && !link.isFinished && this.#unanswered() < 0.5) this.#answeredAt = now;
    if (!link) this.#reconnect();
    else if (now - Math.max(this.#answeredAt, link.openedAt) > DEAD) this.#close();
    if (now - this.#answeredAt < LATE) return undefined;
    this.#onFinished?.();
    return this.#cause ?? SILENT;
  }

  /** Asks over HTTP first: a browser hides why a WebSocket failed, and delays the next one. */
  async #reconnect() {
    if (this.#isProbing) return;
    this.#isProbing = true;
    try {
      await connect();
      if (this.#timer) this.#open(); // Unless the stream has ended meanwhile.
    } catch (error) {
      this.#cause = error.message;
    }
    this.#isProbing = false;
  }
}
