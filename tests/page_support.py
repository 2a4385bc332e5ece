"""What the tests of the page do again and again. Every wait is for a condition, so a busy machine only slows them."""

import base64
import csv
import re

from web_support import wait_until


def chosen(name, data):
    """A file, as Playwright hands it to a page."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def shown(page, part):
    return page.locator(f"[data-part={part}]:visible")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def enter(field, text):
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)
    field.press("Tab")


def double_click(target):
    """The second click lands on whatever the first has put there. Playwright cannot make Firefox count it as second."""
    if target.page.context.browser.browser_type.name == "chromium":
        return target.dblclick(delay=150)
    target.page.evaluate("addEventListener('click', (event) => (window.first = event), { capture: true, once: true })")
    target.click()
    target.page.evaluate(
        """async () => {
            await new Promise((resolve) => setTimeout(resolve, 150));
            const second = new MouseEvent("click", { bubbles: true, cancelable: true, detail: 2 });
            document.elementFromPoint(first.x, first.y).dispatchEvent(second);
        }"""
    )


def add(page, *files, through="Choose files|Add a file"):
    """Press a button, and choose files in the input that it opens. Playwright now and then misses Firefox's dialog."""
    page.evaluate(
        """() => {
            for (const input of document.querySelectorAll("[type=file]")) {
                input.ariaExpanded = null;
                input.onclick = () => !(input.ariaExpanded = "true");
            }
        }"""
    )
    page.get_by_role("button", name=re.compile(f"^({through})$")).click()
    page.locator("[type=file][aria-expanded]").set_input_files(list(files))


def drop(page, *files):
    page.evaluate(
        """files => {
            const event = Object.assign(new Event("drop", { bubbles: true }), { dataTransfer: {} });
            const bytesOf = (data) => Uint8Array.from(atob(data), (byte) => byte.charCodeAt());
            event.dataTransfer.files = files.map(([name, data]) => new File([bytesOf(data)], name));
            document.body.dispatchEvent(event);
        }""",
        [[file["name"], base64.b64encode(file["buffer"]).decode()] for file in files],
    )


def downloaded(page, name):
    """Press a button, and return the name and the bytes of the file that it saves."""
    if page.context.browser.browser_type.name == "chromium":
        page.wait_for_timeout(110)  # Chromium silently drops a page's eleventh download within a second.
        with page.expect_download() as started:
            button(page, name).click()
        return started.value.suggested_filename, started.value.path().read_bytes()
    # Playwright does not hear of a stock Firefox's downloads.
    for left_by_a_failed_test in page.downloads.iterdir():
        left_by_a_failed_test.unlink()
    button(page, name).click()
    wait_until(lambda: [_is_whole(path) for path in page.downloads.iterdir()] == [True])
    (path,) = page.downloads.iterdir()
    data = path.read_bytes()
    path.unlink()
    return path.name, data


def _is_whole(download):
    """Firefox's files are empty until they are whole, and it first makes and removes one to try the folder."""
    try:
        return download.suffix != ".part" and download.stat().st_size > 0
    except FileNotFoundError:
        return False


def rows_of(page, name):
    return list(csv.DictReader(downloaded(page, name)[1].decode().splitlines(keepends=True)))


def share(fraction):
    return f"{int(100 * fraction + 0.5)}%"


def warns_on_leaving(page):
    """Asked once the page's writes are done, since it warns of those too."""
    stored(page, "settings", "recordings", "meeting", "takes")
    return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def stored(page, *kinds):
    """The records that the browser keeps."""
    return page.evaluate(
        """async kinds => {
            const answer = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
            const database = await answer(indexedDB.open("voxtally"));
            const read = (kind) => answer(database.transaction(kind).objectStore(kind).getAll());
            const records = (await Promise.all(kinds.map(read))).flat();
            database.close();
            return records.map(({ peaks, ...record }) => record);
        }""",
        kinds,
    )


def reload(page):
    """As a person would: not within a few milliseconds of their last change."""
    warns_on_leaving(page)
    page.reload()
    page.get_by_role("tablist").wait_for()


def second_tab(page):
    other = page.context.new_page()
    other.downloads = page.downloads
    other.goto(page.url)
    other.get_by_role("tablist").wait_for()
    return other


def click_at(page, fraction):
    timeline = page.get_by_role("slider")
    timeline.click(position={"x": fraction * timeline.bounding_box()["width"], "y": 100})


def position(page):
    return float(page.get_by_role("slider").get_attribute("aria-valuenow"))
