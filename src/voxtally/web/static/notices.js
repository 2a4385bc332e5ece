// What the page tells its user: a failed action, a lasting trouble, or a word for screen readers.

const warnings = new Map();
const TITLE = document.title;

/** Shows until the user's next action. */
export function complain(text) {
  document.getElementById("trouble").textContent = text;
}

/** Run a user's action, and show the cause if it fails. */
export async function attempt(action) {
  complain("");
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") complain(error.message);
  }
}

/** Shows on every tab, until it is dismissed or its topic gets another text, or none. */
export function warn(topic, text) {
  if (warnings.get(topic)?.text === text) return;
  warnings.get(topic)?.node.remove();
  warnings.delete(topic);
  if (text) {
    const node = document.getElementById("warning-template").content.firstElementChild.cloneNode(true);
    node.firstElementChild.textContent = text;
    node.lastElementChild.onclick = () => {
      node.remove();
      markTitle();
    };
    document.getElementById("alerts").append(node);
    warnings.set(topic, { text, node });
  }
  markTitle();
}

/** For someone who is looking at another page. */
function markTitle() {
  document.title = [...warnings.values()].some(({ node }) => node.isConnected) ? `⚠ ${TITLE}` : TITLE;
}

/** Tell a screen reader. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}
