"""A real server and a real browser, for the tests and the screenshot."""

import shutil
import threading
import time
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect

from voxtally.web.app import create_app
from voxtally.web.limits import Limits
from voxtally.web.server import Server, listen_on

PATIENCE = 60  # Seconds. Only a failure waits this long.
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_HEAD = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


@contextmanager
def serving(limits=Limits(), app=None, **options):  # noqa: B008
    """Run a server in a thread, on a free port, and yield its address."""
    server = Server(app or create_app(limits=limits, **options), limits)
    with listen_on("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            wait_until(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def launch_chromium(playwright, microphone=None):
    """The Chromium on PATH. Its microphone plays the WAV file `microphone` in a loop."""
    program = shutil.which("chromium")
    assert program, "this needs `chromium` on PATH"
    fake = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    return playwright.chromium.launch(executable_path=program, args=_OFFLINE + (fake if microphone else []))


def client_of(address, **options):
    return httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False, **options)


def open_live(address, query="sample_rate=16000", **options):
    return connect(f"ws{address.removeprefix('http')}/api/live?{query}", proxy=None, open_timeout=PATIENCE, **options)


def chosen(name, data):
    """A file, as Playwright hands it to a page."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def downloaded(page, button):
    """Press a button, and return the name and the bytes of the file that it saves."""
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.suggested_filename, started.value.path().read_bytes()
