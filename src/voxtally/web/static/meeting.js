// The Meeting tab: a running tally that carries on across pauses and visits.

import { askBeforeLeaving, enable, onClick, partsOf } from "./dom.js";
import { csvOf, download } from "./files.js";
import { Meter } from "./meter.js";
import { announce } from "./notices.js";
import { info } from "./server.js";
import { mountPauseChoice, setting, settings } from "./settings.js";
import { Collection, newRecord } from "./store.js";
import { mountTally, shareInWords, sumSeconds, tallyRow, totalOf } from "./tally.js";
import { day, hour, length, modelName } from "./words.js";

const USUAL_LAG = 3; // Seconds by which the server may be behind the clock, with nothing missed.

const secondsOf = (stretches) => sumSeconds(stretches.map(({ seconds }) => seconds));
const missedOf = (stretches) =>
  totalOf(stretches.map(({ elapsed, heard }) => elapsed - heard).filter((lag) => lag > USUAL_LAG));
const distinct = (values) => [...new Set(values)].join(" + ");

export async function startMeeting() {
  const parts = partsOf(document.getElementById("meeting"));
  // A record for each stretch from Start to Pause: `seconds` by label, time `elapsed` and `heard`, and the settings.
  const store = await Collection.open("meeting");
  const showTally = mountTally(parts.tally);
  let current;

  function keep(stream, changes) {
    const models = [...new Set([...current.models, modelName(info.live_model)])];
    store.put((current = { ...current, ...changes, models, elapsed: stream.elapsed() }));
  }

  const meter = new Meter(parts, {
    words: (isListening) => (isListening ? "Pause" : store.all.length ? "Carry on" : "Start listening"),
    stopIcon: "pause",
    options: () => (settings.get("min_pause") ? { min_pause: setting("min_pause") } : {}),
    offset: () => totalOf(secondsOf(store.all.filter(({ id }) => id !== current?.id))),
    onStart: () => (current = newRecord({ seconds: {}, heard: 0, models: [], min_pause: setting("min_pause") })),
    onUpdate: (update, stream) => keep(stream, { seconds: update.seconds, heard: update.time }),
    onEnd(stream) {
      keep(stream);
      current = undefined;
      announce(`Paused. So far, ${shareInWords(secondsOf(store.all))}.`);
    },
  });

  function show() {
    const stretches = store.all;
    const [began, missed] = [stretches[0]?.added, missedOf(stretches)];
    showTally(secondsOf(stretches));
    parts.began.textContent = began
      ? `Since ${day(began)}, ${hour(began)}. This browser keeps the tally until you start over.`
      : "";
    parts.missed.textContent = missed
      ? `${length(missed)} is missing from the tally, because listening was interrupted.`
      : "";
    enable(parts.save, stretches.length > 0);
    enable(parts.reset, stretches.length > 0 && !meter.isListening);
    if (!meter.isListening) meter.rest();
  }

  onClick(parts.reset, () => store.removeUndoably("Erased the meeting's tally.", ...store.all));
  onClick(parts.save, () => {
    const [stretches, seconds] = [store.all, secondsOf(store.all)];
    const row = {
      ...tallyRow(seconds),
      date: new Date(stretches[0].added).toLocaleString("sv"), // Swedish writes local time as ISO 8601 does.
      duration: Number(totalOf(seconds).toFixed(3)),
      missed_seconds: Math.round(missedOf(stretches)),
      model: distinct(stretches.flatMap(({ models }) => models)),
      min_pause: distinct(stretches.map(({ min_pause }) => min_pause)),
    };
    download(csvOf([row]), "meeting.csv");
  });
  askBeforeLeaving(() => meter.isListening);
  mountPauseChoice(parts.settings);
  store.onChange(show);
  show();
}
