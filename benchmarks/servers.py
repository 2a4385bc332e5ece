"""`voxtally serve` in a process of its own, and clients that cost little themselves."""

import http.client
import json
import re
import subprocess
import time
from collections.abc import Callable
from typing import Any, Self

import psutil
from measure import VOXTALLY
from websockets.sync.client import connect

_MESSAGES_IN_SECOND = 12.5  # As the page sends them.


def form(data: bytes, **options: object) -> bytes:
    part = '--voxtally-boundary\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'.format
    fields = "".join(f"{part(name, '')}{value}\r\n" for name, value in options.items())
    return (fields + part("file", '; filename="audio"')).encode() + data + b"\r\n--voxtally-boundary--\r\n"


class Client(http.client.HTTPConnection):
    def send_form(self, route: str, body: bytes) -> None:
        self.request("POST", route, body, {"Content-Type": "multipart/form-data; boundary=voxtally-boundary"})

    def ask(self, route: str, body: bytes | None = None) -> Any:
        self.send_form(route, body) if body else self.request("GET", route)
        return json.load(self.getresponse())


class Server:
    def __enter__(self) -> Self:
        self._process = psutil.Popen([*VOXTALLY, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True)
        self._port = int(re.search(r":(\d+)/", self._process.stderr.readline())[1])
        self.client().ask("/health")
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.wait()

    def client(self) -> Client:
        return Client("127.0.0.1", self._port)

    def cpu_seconds(self) -> float:
        return sum(self._process.cpu_times()[:2])

    def memory_mb(self) -> float:
        return self._process.memory_info().rss / 1e6

    def speak(self, pcm: bytes, rate: int, is_done: Callable[[], bool] = bool) -> list[float]:
        """Send 16-bit audio in real time. Returns how long each update came after its last audio was due to be sent."""
        size, waits = 2 * round(rate / _MESSAGES_IN_SECOND), []
        with connect(f"ws://127.0.0.1:{self._port}/api/live?sample_rate={rate}", proxy=None) as socket:
            started = time.perf_counter()
            for count, at in enumerate(range(0, len(pcm), size), 1):
                socket.send(pcm[at : at + size])
                try:
                    while True:
                        update = socket.recv(max(started + count / _MESSAGES_IN_SECOND - time.perf_counter(), 0))
                        waits.append(time.perf_counter() - started - json.loads(update)["time"])
                except TimeoutError:
                    if is_done():
                        break
        return waits
