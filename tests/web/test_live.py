import json
from dataclasses import asdict

import numpy as np
import pytest
from support import RATE
from web_support import open_live
from websockets.exceptions import ConnectionClosedError

import voxtally
from voxtally.web.limits import MEGABYTE


@pytest.mark.parametrize("size", [999, 200_000])
def test_updates_are_the_librarys(address, dialogue, size):
    pcm, stream = dialogue[44:], voxtally.Stream(RATE, confidence=0.9)
    with open_live(address, "sample_rate=16000&confidence=0.9", max_queue=None) as socket:
        for start in range(0, len(pcm), size):
            socket.send(pcm[start : start + size])
        socket.send("finish")
        assert list(map(json.loads, socket)) == list(map(asdict, stream.push(pcm) + stream.finish()))


@pytest.mark.parametrize(
    ("query", "message", "cause"),
    [
        ("", None, "sample_rate: Field required"),
        ("sample_rate=nan", None, "sample rate"),
        ("sample_rate=16000&rate=1", None, "rate: Extra"),
        ("sample_rate=16000&channels=999999999", None, "channels"),
        ("sample_rate=16000&encoding=opus", None, "encoding"),
        ("sample_rate=16000", "hello", "binary messages"),
        ("sample_rate=16000&encoding=f32le", np.full(RATE, np.nan, "<f4").tobytes(), "NaN"),
    ],
    ids=range(7),
)
def test_bad_input_gets_its_cause(address, query, message, cause):
    with open_live(address, query) as socket:
        if message:
            socket.send(message)
        assert cause in json.loads(socket.recv())["detail"]
        with pytest.raises(ConnectionClosedError, match="1008"):
            socket.recv()


def test_a_message_past_the_limit_ends_the_stream(address):
    with open_live(address) as socket, pytest.raises(ConnectionClosedError):
        socket.send(bytes(MEGABYTE + 1))
        socket.recv()


def test_a_client_may_leave_in_mid_message(address, client):
    with open_live(address, max_queue=None) as socket:
        socket.send(bytes(MEGABYTE))
        socket.recv()
    assert client.get("/health").is_success
