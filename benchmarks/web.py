"""Measure the HTTP API, and rewrite the tables of docs/speed.md."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from statistics import median

from inputs import ROOT, recording
from measure import table
from pages import publish
from servers import Server, form

import voxtally
from voxtally.audio.reader import read_audio

PAGE = ROOT / "docs" / "speed.md"
_CASES = [
    *(("classify", seconds, ".wav") for seconds in (1, 3, 10)),
    *(("classify", 10, suffix) for suffix in (".mp3", ".m4a", ".opus")),
    *(("segment", 600, suffix) for suffix in (".wav", ".flac", ".mp3", ".mp4")),
    ("segment", 3600, ".wav"),
]
_CLIENTS, _LOAD_SECONDS = 32, 60


def post_table(server: Server) -> str:
    rows = []
    for route, seconds, suffix in _CASES:
        data, call = recording(seconds, suffix).read_bytes(), getattr(voxtally, route)
        body, repeats, client = form(data), 200 if seconds <= 10 else 1, server.client()
        warm_up = recording(10, suffix).read_bytes()
        call(warm_up), client.ask(f"/api/{route}", form(warm_up))

        started = time.process_time()
        for _ in range(repeats):
            call(data)
        library = (time.process_time() - started) / repeats
        client, started, clock = server.client(), server.cpu_seconds(), time.perf_counter()
        for _ in range(repeats):
            assert "duration" in client.ask(f"/api/{route}", body)
        served, waited = (server.cpu_seconds() - started) / repeats, (time.perf_counter() - clock) / repeats
        times = (f"{1000 * value:,.{int(seconds <= 10)}f} ms" for value in (library, served, waited))
        rows.append([f"`{route}`", f"{seconds:,} s {suffix[1:].upper()}", *times, f"{served / library:.2f}"])
    return table(["Call", "Input", "Library CPU", "Server CPU", "Client's wait", "Server / library"], rows)


def crowd_rows(server: Server) -> list[list[str]]:
    """Every clip has a length of its own, so a crossed answer would show."""
    whole = recording(60).read_bytes()
    clips = [whole[: 64_000 + 8000 * index] for index in range(2 * _CLIENTS)]
    cases = [(form(clip), asdict(voxtally.classify(clip))) for clip in clips]
    deadline = time.monotonic() + _LOAD_SECONDS

    def keep_asking(seed: int) -> list[bool]:
        client, chance, verdicts = server.client(), random.Random(seed), []
        while time.monotonic() < deadline:
            body, expected = chance.choice(cases)
            verdicts.append(client.ask("/api/classify", body) == expected)
        return verdicts

    with ThreadPoolExecutor(_CLIENTS) as pool:
        asking, memory = pool.map(keep_asking, range(_CLIENTS)), []
        while time.monotonic() < deadline:
            memory.append(server.memory_mb())
            time.sleep(0.2)
        verdicts = [verdict for client in asking for verdict in client]
    early, late = max(memory[: len(memory) // 2]), max(memory[len(memory) // 2 :])
    return [
        [f"{_CLIENTS} clients for {_LOAD_SECONDS} s, clips of 2 to 18 s", "Answers", f"{len(verdicts):,}"],
        ["", "Answers that differ from the library's", str(verdicts.count(False))],
        ["", "Peak memory in the first and the second half", f"{early:.0f} MB, {late:.0f} MB"],
    ]


def long_upload_rows(server: Server) -> list[list[str]]:
    body = form(recording(3600, ".mp3").read_bytes())
    pcm = (read_audio(recording(600)) * 32767).astype("<i2").tobytes()
    health, waits, memory = server.client(), [], []
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(server.client().ask, "/api/segment", body)
        meter = pool.submit(server.speak, pcm, 16_000, upload.done)
        while not upload.done():
            started = time.perf_counter()
            health.ask("/health")
            waits.append(time.perf_counter() - started)
            memory.append(server.memory_mb())
            time.sleep(0.05)
    assert "duration" in upload.result()

    leaver = server.client()
    leaver.send_form("/api/segment", body)
    time.sleep(1)
    assert health.ask("/health")["jobs"]
    leaver.close()
    left = time.perf_counter()
    while health.ask("/health")["jobs"]:
        time.sleep(0.005)
    stopped = time.perf_counter() - left

    def spread(values: list[float]) -> str:
        return f"{1000 * median(values):.0f} ms, {1000 * max(values):.0f} ms"

    return [
        ["An hour of MP3 being sent and analysed", "Wait for `/health`: median, longest", spread(waits)],
        ["", "Wait for a live update: median, longest", spread(meter.result())],
        ["", "Peak memory", f"{max(memory):.0f} MB"],
        ["Its client leaves", "Time until the work stops", f"{1000 * stopped:.0f} ms"],
    ]


if __name__ == "__main__":
    with Server() as server:
        publish(PAGE, "post", post_table(server))
    with Server() as crowded, Server() as occupied:
        publish(PAGE, "load", table(["While", "Measure", "Result"], crowd_rows(crowded) + long_upload_rows(occupied)))
