// Small helpers over the DOM. Text only ever enters the page as text, never as markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** The elements under `root` that have a `data-part`, by that name. */
export function partsOf(root) {
  const named = [...root.querySelectorAll("[data-part]")].map((node) => [node.dataset.part, node]);
  return { root, ...Object.fromEntries(named) };
}

export function fromTemplate(name) {
  return partsOf(document.importNode(document.getElementById(`${name}-template`).content.firstElementChild, true));
}

export function setIcon(button, name, label) {
  button.querySelector("use").setAttribute("href", `#icon-${name}`);
  button.ariaLabel = button.title = label;
}

/** Unlike `disabled`, this leaves the keyboard's focus where it is. */
export function enable(button, enabled) {
  button.ariaDisabled = String(!enabled);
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

export function onClick(button, action) {
  button.addEventListener("click", () => button.ariaDisabled === "true" || attempt(action));
}

export function complain(text) {
  document.getElementById("trouble").textContent = text;
}

/** Tell a screen reader. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

/** Call `add` with each file that is chosen in a tab, or dropped anywhere while it shows. */
export function onFiles({ root, choose, files }, add) {
  onClick(choose, () => files.click());
  files.addEventListener("change", () => {
    [...files.files].forEach((file) => add(file));
    files.value = "";
  });
  addEventListener("dragover", (event) => {
    event.preventDefault(); // Or the browser would leave the page, to show the file.
    root.classList.add("dragging");
  });
  addEventListener("dragleave", () => root.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    root.classList.remove("dragging");
    if (!root.hidden) [...event.dataTransfer.files].forEach((file) => add(file));
  });
}

export function askBeforeLeaving(hasUnsavedWork) {
  addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
}

export function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
