// Start-up: the token if one is needed, then the tabs.

import { ignoreDoubleClicks } from "./dom.js";
import { learnLabels } from "./labels.js";
import { startMeeting } from "./meeting.js";
import { attempt } from "./notices.js";
import { startPractice } from "./practice.js";
import { startRecordings } from "./recordings.js";
import { access, connect, info } from "./server.js";
import { modelName } from "./words.js";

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

async function start() {
  learnLabels(info);
  await Promise.all([startRecordings(), startMeeting(), startPractice()]);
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
  select(tabs.find((tab) => location.hash === `#${panelOf(tab).id}`) ?? tabs[0]);
}

// A server that has been restarted may want another token at any time. The tabs then stay as they are.
access.addEventListener("refused", () => {
  if (!byId("sign-in").hidden) return;
  byId("sign-in").hidden = false;
  byId("token").focus();
});
access.addEventListener("admitted", () => {
  byId("sign-in").hidden = true;
  byId("version").textContent = `· Version ${info.version}, model ${modelName(info.model)}`;
});
access.addEventListener("admitted", () => attempt(start), { once: true });

function signIn(token, complaint) {
  attempt(() =>
    connect(token).catch((error) => {
      if (error.cause !== 401) throw error;
      if (complaint) throw new Error(complaint);
    }),
  );
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn(byId("token").value.trim(), "That is not this server's token.");
};
ignoreDoubleClicks();
signIn(new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined);
