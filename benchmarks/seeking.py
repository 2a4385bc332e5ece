"""Time seeking, shuffled manifests and decoding on a second core, and rewrite those tables of docs/speed.md.

Name tables to rebuild only those. It needs the ffmpeg program and two idle cores, and takes about ten minutes.
"""

import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from inputs import ROOT, recording
from measure import VOXTALLY, run, table
from pages import publish
from servers import Server, form
from threadpoolctl import threadpool_limits

import voxtally

HOUR = 3600
FORMATS = {
    "MP3": ".mp3",
    "MP3, variable rate": ".vbr.mp3",
    "AAC in M4A": ".m4a",
    "AAC, bare": ".aac",
    "Opus": ".opus",
    "FLAC": ".flac",
}
_FILES, _ROWS_PER_FILE, _ROW_SECONDS = 4, 500, 4


def _call_seconds(path: Path, start: float) -> float:
    """Of a warm call on a file that it has not seen, so that no place in it is remembered."""
    costs = []
    for _ in range(7):
        path.touch()
        began = time.process_time()
        voxtally.segment(path, start=start, end=start + 10)
        costs.append(time.process_time() - began)
    return sorted(costs)[len(costs) // 2]


def _served_seconds(path: Path, start: float) -> float:
    """The server's, which receives the whole hour either way."""
    body = form(path.read_bytes(), start=start, end=start + 10)
    with Server() as server:
        server.client().ask("/api/segment", body)
        began = server.cpu_seconds()
        for _ in range(5):
            assert server.client().ask("/api/segment", body)["segments"][0]["start"] == start
        return (server.cpu_seconds() - began) / 5


def _pair(first: float, second: float, digits: int = 2) -> list[str]:
    return [f"{first:.{digits}f}", f"{second:.{digits}f} ({second / first:.1f})"]


def last_seconds() -> str:
    rows = []
    for name, suffix in FORMATS.items():
        path, starts = recording(HOUR, suffix), (0, HOUR - 10)
        with threadpool_limits(1):
            calls = [_call_seconds(path, start) for start in starts]
        commands = [run([*VOXTALLY, "segment", path, "--start", at, "--end", at + 10], 5).cpu for at in starts]
        served = [_served_seconds(path, start) for start in starts]
        rows.append([name, *_pair(*calls, digits=3), *_pair(*commands), *_pair(*served)])
    columns = [title for way in ("Library", "Command", "HTTP") for title in (f"{way}, first 10 s", "Last 10 s")]
    return table(["An hour of", *columns], rows)


def _label_seconds(folder: Path, name: str, rows: list[dict[str, object]]) -> float:
    (manifest := folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return run([*VOXTALLY, "label", manifest, "--jobs", 1]).cpu


def shuffled_manifests() -> str:
    results = []
    for name, suffix in FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = [shutil.copy(recording(HOUR, suffix), f"{folder}/{index}{suffix}") for index in range(_FILES)]
            rows = [
                {"audio_filepath": path, "offset": index * HOUR / _ROWS_PER_FILE, "duration": _ROW_SECONDS}
                for path in paths
                for index in range(_ROWS_PER_FILE)
            ]
            orders = {"sorted": rows, "shuffled": random.Random(0).sample(rows, len(rows))}
            results.append([name, *_pair(*(_label_seconds(Path(folder), *order) for order in orders.items()))])
    return table([f"{_FILES * _ROWS_PER_FILE:,} parts of {_FILES} hours of", "Sorted", "Shuffled"], results)


def second_core() -> str:
    rows = []
    for name, suffix in FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            outputs = {jobs: Path(folder, f"{jobs}.json") for jobs in (1, 2)}
            command = [*VOXTALLY, "segment", recording(HOUR, suffix)]
            one, two = (run([*command, "--jobs", jobs, "--output", path], 3) for jobs, path in outputs.items())
            if outputs[1].read_bytes() != outputs[2].read_bytes():
                raise RuntimeError(f"{name} gives another result on two cores")
        rows.append([name, f"{one.wall:.2f}", f"{two.wall:.2f}", f"{one.wall / two.wall:.2f}", f"{two.cpu:.2f}"])
    return table(["An hour of", "Wall s, one core", "Two cores", "Times as fast", "CPU s, two cores"], rows)


TABLES = {"seeking": last_seconds, "shuffled": shuffled_manifests, "second-core": second_core}

if __name__ == "__main__":
    for title in sys.argv[1:] or TABLES:
        publish(ROOT / "docs" / "speed.md", title, TABLES[title]())
