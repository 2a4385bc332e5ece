// Start-up: the token if one is needed, then the tabs.

import { attempt } from "./dom.js";
import { startMeeting } from "./meeting.js";
import { startPractice } from "./practice.js";
import { startRecordings } from "./recordings.js";
import { connect, info } from "./server.js";
import { learnLabels } from "./words.js";

const byId = (id) => document.getElementById(id);
const tabs = [...byId("tabs").children];
const panelOf = (tab) => byId(tab.getAttribute("aria-controls"));

function select(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    panelOf(tab).hidden = tab !== chosen;
  }
  history.replaceState(null, "", chosen === tabs[0] ? location.pathname : `#${panelOf(chosen).id}`);
}

function start() {
  learnLabels(info.labels);
  byId("sign-in").hidden = true;
  byId("tabs").hidden = false;
  tabs.forEach((tab, index) => {
    tab.onclick = () => attempt(() => select(tab));
    tab.onkeydown = ({ key }) => {
      const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
      if (target === undefined) return;
      select(tabs.at(target % tabs.length));
      tabs.at(target % tabs.length).focus();
    };
  });
  const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
  byId("privacy").textContent = isLocal
    ? "Audio stays on this computer, and is not kept."
    : `Audio goes to ${location.host}, and is not kept.`;
  byId("version").textContent = `· Version ${info.version}, model ${info.model.name} ${info.model.version}`;
  startRecordings();
  startMeeting();
  startPractice();
  select(tabs.find((tab) => location.hash === `#${panelOf(tab).id}`) ?? tabs[0]);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  attempt(async () => {
    if (!(await connect(byId("token").value.trim()))) throw new Error("That is not this server's token.");
    if (byId("tabs").hidden) start();
  });
};

attempt(async () => {
  if (await connect(new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined)) return start();
  byId("sign-in").hidden = false;
  byId("token").focus();
});
