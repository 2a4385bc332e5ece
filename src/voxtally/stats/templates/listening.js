"use strict";
const find = (selector) => document.querySelector(selector);
const audit = JSON.parse(find("#audit").textContent);
const excerpts = audit.excerpts.filter((excerpt) => excerpt.outline); // The others have no audio.
const audio = find("audio");
const length = audit.before + audit.after;
const MOMENT = 0.4; // Seconds on each side of the mark.
const STORE = `voxtally audit ${audit.excerpts[0].file}`; // File names differ between audits.

// Each answer is kept with the one that answers.csv had, so that a later change to that file wins.
let state = { answers: {}, current: 0, isSaved: true };
let canRemember = true;
let stopAt = length;

function recall() {
  try {
    state = JSON.parse(localStorage.getItem(STORE)) ?? state;
  } catch {
    canRemember = false;
  }
}

function change(update) {
  if (canRemember) recall(); // Another tab may have added answers.
  update();
  state.current = current;
  try {
    localStorage.setItem(STORE, JSON.stringify(state));
  } catch {
    canRemember = false;
  }
  show();
}

function answerOf(excerpt) {
  const [answer, inFile] = state.answers[excerpt.file] ?? [];
  return answer && (!excerpt.answer || inFile === excerpt.answer) ? answer : excerpt.answer;
}

function show(notice = "") {
  const done = excerpts.filter(answerOf).length;
  const isFinished = done === excerpts.length;
  Object.assign(find("progress"), { max: excerpts.length, value: done });
  find("#progress").textContent = `${done} of ${excerpts.length} answered${state.isSaved ? "" : ", not saved to a file yet"}`;
  find("#position").textContent = `Excerpt ${current + 1}`;
  find("#back").disabled = current === 0;
  find("#next").disabled = current === excerpts.length - 1;
  find("#save").classList.toggle("due", isFinished && !state.isSaved);
  for (const button of find("#answers").children) {
    button.setAttribute("aria-pressed", button.value === answerOf(excerpts[current]));
  }
  if (isFinished && !state.isSaved) notice ||= "All are answered. Now save the answers.";
  if (!canRemember) notice ||= "This browser does not remember answers. Save them before you close the page.";
  find("#notice").textContent = notice;
}

function load() {
  const { file, outline } = excerpts[current];
  audio.src = file;
  const bars = [...outline].map((digit) => Object.assign(document.createElement("i"), { style: `height:${digit}0%` }));
  find("#bars").replaceChildren(...bars);
}

function play(from = 0, to = length) {
  stopAt = to;
  audio.currentTime = from;
  audio.play().catch(() => {}); // The next excerpt interrupts this one, and a missing file has its own notice.
}

function follow() {
  if (audio.currentTime >= stopAt) audio.pause();
  find("#playhead").style.left = `${(audio.currentTime / length) * 100}%`;
  find("#wave").classList.toggle("now", !audio.paused && Math.abs(audio.currentTime - audit.before) < MOMENT / 2);
  if (!audio.paused) requestAnimationFrame(follow);
}

function goTo(index) {
  change(() => (current = index));
  load();
  play();
}

function firstOpen(from = 0) {
  return excerpts.findIndex((excerpt, index) => index >= from && !answerOf(excerpt));
}

function answer(value) {
  const excerpt = excerpts[current];
  const isCorrection = Boolean(answerOf(excerpt));
  change(() => {
    state.answers[excerpt.file] = [value, excerpt.answer];
    state.isSaved = false;
  });
  const choices = [isCorrection ? current + 1 : firstOpen(current), firstOpen()];
  const next = choices.find((index) => index in excerpts);
  if (next === undefined) audio.pause();
  else goTo(next);
}

function save() {
  change(() => (state.isSaved = true));
  const lines = [audit.header, ...audit.excerpts.map((excerpt) => `${excerpt.cells},${answerOf(excerpt)}`)];
  const text = `${lines.join("\n")}\n`;
  const mark = /[^ -~\n]/.test(text) ? "\ufeff" : ""; // Excel needs it to see that this is UTF-8.
  const href = URL.createObjectURL(new Blob([mark, text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "answers.csv" }).click();
  show("Saved among your downloads. Put that file in place of answers.csv in this page's folder, or send it to whoever asked you.");
}

recall();
let current = Math.min(state.current || Math.max(firstOpen(), 0), excerpts.length - 1);
find("#mark").style.left = `${(audit.before / length) * 100}%`;
find("#save").onclick = save;
find("#play").onclick = find("#wave").onclick = () => play();
find("#moment").onclick = () => play(audit.before - MOMENT, audit.before + MOMENT);
find("#back").onclick = () => goTo(current - 1);
find("#next").onclick = () => goTo(current + 1);
for (const button of find("#answers").children) button.onclick = () => answer(button.value);
audio.onplaying = follow;
audio.onerror = () => show("This excerpt cannot be played. Keep the folder excerpts beside this page, and unpack a ZIP file first.");

addEventListener("keydown", (event) => {
  const key = event.key === "Backspace" ? "arrowleft" : event.key.toLowerCase();
  const button = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (!button || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) button.click(); // A key that is held down must not answer excerpts unheard.
});
// Space plays, and must not also press the button that was clicked last.
addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
addEventListener("beforeunload", (event) => !canRemember && !state.isSaved && event.preventDefault());

if (excerpts.length) {
  load();
  show(excerpts.some(answerOf) ? "" : "Press Space, or Play, to begin. Each answer then plays the next excerpt.");
} else {
  find("#notice").textContent = "None of the excerpts has audio.";
}
