// The Meeting tab: a running tally that carries on across pauses.

import { announce, askBeforeLeaving, download, enable, onClick, partsOf } from "./dom.js";
import { Meter } from "./meter.js";
import { exportedTable } from "./server.js";
import { mountTally, shareInWords, sumSeconds, tallyRow, totalOf } from "./tally.js";

export function startMeeting() {
  const parts = partsOf(document.getElementById("meeting"));
  const showTally = mountTally(parts.tally);
  let [earlier, current, isSaved] = [{}, {}, true]; // Seconds from before the last pause, and since.
  const seconds = () => sumSeconds([earlier, current]);

  const meter = new Meter(parts, {
    words: (isListening) => (isListening ? "Pause" : totalOf(earlier) ? "Carry on" : "Start listening"),
    stopIcon: "pause",
    offset: () => totalOf(earlier),
    onUpdate(update) {
      [current, isSaved] = [update.seconds, false];
      refresh();
    },
    onEnd() {
      [earlier, current] = [seconds(), {}];
      refresh();
      announce(`Paused. So far, ${shareInWords(earlier)}.`);
    },
  });

  function refresh() {
    showTally(seconds());
    enable(parts.save, totalOf(seconds()) > 0);
    enable(parts.reset, totalOf(seconds()) > 0 && !meter.isListening);
  }

  onClick(parts.reset, () => {
    if (!isSaved && !confirm("Start over, and lose this tally?")) return;
    [earlier, isSaved] = [{}, true];
    meter.clear();
    refresh();
  });
  onClick(parts.save, async () => {
    download(await exportedTable([tallyRow(seconds())]), "meeting.csv");
    isSaved = true;
  });
  askBeforeLeaving(() => !isSaved);
  refresh();
}
