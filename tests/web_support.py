"""A real server and a real browser, for the tests and the screenshot."""

import os
import shutil
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import httpx
import numpy as np
from websockets.sync.client import connect

import voxtally
from voxtally.web.app import create_app
from voxtally.web.limits import Limits
from voxtally.web.server import Server, listen_on

PATIENCE = float(os.environ.get("VOXTALLY_TEST_PATIENCE", 60))  # Seconds. Only a failure waits this long.
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_HEAD = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class StandIn(voxtally.Model):
    """Hears a voice where the default model does, with the log odds in `voices`. It waits while `go` is clear."""

    def __init__(self, name="stand-in", kind="frame-network", sings=False, **voices):
        self._model, self._sings = voxtally.load_model(), sings
        self.voices, self.go = {"female": 0.0, "child": -9.0} | voices, threading.Event()
        self.go.set()
        classes = {"sounds": self._model.classes.sounds, "voices": list(self.voices)}
        settings = self._model.file.settings | {"classes": classes, "calibration": {name: {} for name in self.voices}}
        super().__init__(replace(self._model.file, name=name, kind=kind, settings=settings))

    def predict(self, windows):
        self.go.wait(PATIENCE)
        swap = {"speech": "song", "song": "speech"} if self._sings else {}
        columns = [self.classes.position[swap.get(name, name)] for name in self.classes.sounds]
        sounds = [logits[:, columns] for logits in self._model.predict(windows)]
        return [np.hstack([one, np.tile(np.float32([*self.voices.values()]), (len(one), 1))]) for one in sounds]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


@contextmanager
def serving(limits=Limits(), app=None, port=0, **options):  # noqa: B008
    """Run a server in a thread, on a free port, and yield its address."""
    server = Server(app or create_app(limits=limits, **options), limits)
    with listen_on("127.0.0.1", port) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            wait_until(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def launch_chromium(playwright, microphone=None, **options):
    """The Chromium on PATH. Its microphone plays the WAV file `microphone` in a loop."""
    program = shutil.which("chromium")
    assert program, "this needs `chromium` on PATH"
    fake = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    return playwright.chromium.launch(executable_path=program, args=_OFFLINE + (fake if microphone else []), **options)


def client_of(address, **options):
    return httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False, **options)


def open_live(address, query="sample_rate=16000", **options):
    return connect(f"ws{address.removeprefix('http')}/api/live?{query}", proxy=None, open_timeout=PATIENCE, **options)
