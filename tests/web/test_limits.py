import errno
import json
import socket
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import odd_files
import pytest
from support import FEMALE_CLIP, RATE
from web_support import FILE_HEAD, FORM, PATIENCE, client_of, open_live, serving, wait_until
from websockets.exceptions import InvalidStatus

import voxtally
from voxtally.web.limits import MEGABYTE, Limits

CLIP = {"file": FEMALE_CLIP.read_bytes()}
IDLE = 1.0  # Seconds. A request's head must arrive within this too, even on a busy machine.


class HeldModel(voxtally.Model):
    """Stops within a long recording until it is let go, and counts that recording's windows."""

    def __init__(self):
        self._model = voxtally.load_model()
        super().__init__(self._model.file)
        self.go, self.windows = threading.Event(), 0

    def predict(self, windows):
        if len(windows) > 2:  # A live stream sends two.
            self.windows += len(windows)
            self.go.wait(PATIENCE)
        return self._model.predict(windows)


@pytest.fixture(scope="module")
def long_form():
    """Twenty minutes, or 200 windows."""
    return FILE_HEAD + odd_files.wav(np.zeros(1200 * RATE, np.float32), 2000) + b"\r\n--b--\r\n"


@contextmanager
def posting(client, route, body, length=None, media_type=FORM["Content-Type"]):
    """A client that leaves at the end of the block."""
    with socket.create_connection((client.base_url.host, client.base_url.port), PATIENCE) as connection:
        head = f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {media_type}\r\n"
        connection.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
        with connection.makefile("rb") as answer:
            yield answer


@contextmanager
def limited(model=None, **limits):
    with serving(Limits(**limits), model=model) as address, client_of(address) as client:
        yield client


def jobs(client):
    return client.get("/health").json()["jobs"]


def test_a_body_past_the_limit_gets_413():
    with limited(upload_mb=2, json_mb=1) as client:
        with posting(client, "classify", b"", length=1 << 40) as answer:
            assert b" 413 " in answer.readline()
        unstated = client.post("/api/segment", content=iter([FILE_HEAD, *[bytes(MEGABYTE)] * 3]), headers=FORM)
        assert (unstated.status_code, "limit of 2 MB" in unstated.text) == (413, True)
        assert client.post("/api/export", json={"path": "x" * MEGABYTE}).status_code == 413
        assert client.post("/api/export", files={"file": bytes(MEGABYTE)}).status_code == 415
        assert client.post("/api/classify", files=CLIP).is_success


def test_a_recording_past_the_limit_gets_413():
    with limited(hours=1 / 3600) as client:
        answer = client.post("/api/segment", files=CLIP)
    assert (answer.status_code, "hours" in answer.text) == (413, True)


def test_a_stalled_client_is_let_go():
    with limited(idle_seconds=IDLE) as client:
        with posting(client, "classify", FILE_HEAD, length=9999) as answer:
            assert b" 408 " in answer.readline()
        with open_live(str(client.base_url)) as live:
            assert "No audio came" in live.recv()


def test_idle_and_half_sent_connections_are_closed():
    whole, half = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n", b"GET /health HTTP/1.1\r\nHo"
    refused = b"POST /api/segment HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n"
    with limited(idle_seconds=IDLE) as client, ExitStack() as stack:
        connections = []
        for first, later in [(b"", b""), (half, b""), (whole, b""), (whole, half), (refused, b"part of its body")]:
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", client.base_url.port), PATIENCE))
            connection.sendall(first)
            if later:
                assert connection.recv(9999).startswith(b"HTTP/1.1")
                connection.sendall(later)
            connections.append(connection)
        for connection in connections:
            with suppress(ConnectionResetError):
                while connection.recv(9999):  # Raises TimeoutError if the server keeps it open.
                    pass
        assert client.get("/health").is_success


def test_a_client_that_reads_nothing_is_let_go_and_one_that_waits_for_its_answer_is_not(long_form):
    model = HeldModel()
    noise = odd_files.wav(np.random.default_rng(0).uniform(-1, 1, 600 * RATE))  # Its copy overflows every buffer.
    with limited(model, idle_seconds=IDLE, requests=2) as client, posting(client, "segment", long_form) as patient:
        with posting(client, "playable", FILE_HEAD + noise + b"\r\n--b--\r\n") as deaf:
            assert b" 200 " in deaf.readline()
            assert client.post("/api/classify", files=CLIP).status_code == 503
            wait_until(lambda: client.post("/api/classify", files=CLIP).is_success)
        model.go.set()
        assert b" 200 " in patient.readline()


def test_a_stalled_export_holds_up_no_other():
    with limited(idle_seconds=10 * PATIENCE) as client, posting(client, "export", b'{"segm', 9999, "application/json"):
        for _ in range(3):
            assert client.post("/api/export", json={"segments": []}).is_success


def test_overload_gets_503_and_passes(long_form):
    model = HeldModel()
    with limited(model, requests=1, live_streams=1) as client:
        with posting(client, "segment", long_form):
            wait_until(lambda: model.windows)
            busy = client.post("/api/classify", files=CLIP)
            assert (busy.status_code, busy.headers["Retry-After"]) == (503, "1")
        model.go.set()
        wait_until(lambda: client.post("/api/classify", files=CLIP).is_success)
        address = str(client.base_url)
        with open_live(address), pytest.raises(InvalidStatus, match="503"), open_live(address):
            pass


@pytest.mark.parametrize("route", ["classify", "segment", "overview"])
def test_a_long_job_holds_up_no_one_and_stops_when_its_client_leaves(route, long_form):
    model = HeldModel()
    with limited(model) as client:
        with posting(client, route, long_form) as answer:
            wait_until(lambda: model.windows)
            assert jobs(client) == 1
            assert client.post("/api/classify", files=CLIP).json()["label"] == "female"
            with open_live(str(client.base_url)) as live:
                live.send(bytes(8000))
                assert json.loads(live.recv())["time"] == 0.16
            if route == "overview":
                reports = (json.loads(line) for line in answer if line.startswith(b"{"))
                assert next(report for report in reports if report["seconds"])["total"] == 1200
        for _ in range(5):  # Turns of the server's loop, in which it sees the departure.
            jobs(client)
        model.go.set()
        wait_until(lambda: jobs(client) == 0)
    assert model.windows < 100


def test_a_waiting_job_never_starts_once_its_client_has_left(long_form):
    model = HeldModel()
    with limited(model, jobs=1) as client, posting(client, "segment", long_form):
        wait_until(lambda: model.windows)
        with posting(client, "segment", long_form):
            wait_until(lambda: jobs(client) == 2)
        wait_until(lambda: jobs(client) == 1)
        assert model.windows < 50
        model.go.set()


def test_no_audio_is_kept(client, tmp_path, monkeypatch):
    made, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: made.append(make(**options)) or made[-1])
    with posting(client, "segment", FILE_HEAD + bytes(2 * MEGABYTE), length=9 * MEGABYTE):
        wait_until(lambda: made)
    for data in (odd_files.wav(np.zeros(4 * RATE), 96_000, "FLOAT"), b"text" * MEGABYTE):
        for route in ("classify", "overview", "playable"):
            client.post(f"/api/{route}", files={"file": data})
    wait_until(lambda: all(file.closed for file in made))
    assert len(made) >= 7
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_is_not_blamed_on_the_client(client, monkeypatch):
    def rollover(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", rollover)
    answer = client.post("/api/classify", files={"file": bytes(2 * MEGABYTE)})
    assert (answer.status_code, "No space left" in answer.text) == (507, True)
