import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from web_support import PATIENCE, launch_chromium, wait_until

NEEDS = {"chromium": ["chromium"], "firefox": ["firefox-esr", "pulseaudio", "pacat"]}


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def sound_card(wav):
    """Firefox neither plays nor records without one. Yields the environment for a private one that hears `wav`."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:  # A socket's path must be short.
        socket, sound = Path(folder, "socket"), Path(folder, "sound.raw")
        environment = os.environ | {"PULSE_SERVER": f"unix:{socket}", "PULSE_RUNTIME_PATH": folder, "HOME": folder}
        modules = [
            "null-sink sink_name=speakers norewinds=1",
            "null-sink sink_name=room norewinds=1",
            "remap-source master=room.monitor source_name=microphone",
            f"native-protocol-unix socket={socket} auth-anonymous=1",
        ]
        loads = [f"--load=module-{module}" for module in modules]
        stack.enter_context(running("pulseaudio", "-n", "--exit-idle-time=-1", *loads, env=environment))
        wait_until(socket.exists)
        sound.write_bytes(wav[44:] * 300)
        raw = ["--rate=16000", "--channels=1", "--format=s16le"]
        stack.enter_context(running("pacat", "--device=room", *raw, sound, env=environment))
        yield environment


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


# Not for the session: Playwright runs an event loop in this thread, which other tests must not find.
@pytest.fixture(scope="package", params=NEEDS)
def browser(request, dialogue, downloads, tmp_path_factory):
    """Its microphone plays the dialogue."""
    if missing := [program for program in NEEDS[request.param] if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)} on PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright, ExitStack() as stack:
        if request.param == "chromium":
            (microphone := tmp_path_factory.mktemp("microphone") / "dialogue.wav").write_bytes(dialogue)
            yield stack.enter_context(launch_chromium(playwright, microphone))
        else:
            firefox = playwright.firefox.launch(
                channel="moz-firefox",  # A stock Firefox, over WebDriver BiDi.
                executable_path=shutil.which("firefox-esr"),
                downloads_path=downloads,
                env=stack.enter_context(sound_card(dialogue)),
                firefox_user_prefs={"media.navigator.streams.fake": False, "media.navigator.permission.disabled": True},
            )
            yield stack.enter_context(firefox)


@pytest.fixture
def blank(browser, downloads):
    """An empty tab. No page in it may throw an error, break a security policy, or fetch anything from elsewhere."""
    permissions = ["microphone"] if browser.browser_type.name == "chromium" else None
    faults, fetched = [], []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: fetched.append(request.url.removeprefix("blob:")))

    with browser.new_context(permissions=permissions, viewport={"width": 1000, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("page", watch)
        page = context.new_page()
        page.downloads = downloads
        yield page
    assert [fault for fault in faults if " ws://" not in fault] == []  # Firefox reports a lost WebSocket as one.
    assert [url for url in fetched if not url.startswith("http://127.0.0.1:")] == []


@pytest.fixture
def page(blank, address):
    blank.goto(address)
    expect(blank.get_by_role("tablist")).to_be_visible()
    return blank
