"""Time `classify` and `segment` beside the peers, and rewrite the tables of docs/speed.md.

Name tables to rebuild only those. It needs the ffmpeg program, and takes about ten minutes.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import ROOT, SUFFIXES, recording
from measure import VOXTALLY, Cost, run, table
from pages import publish
from peers import INA_ENV, INA_HOME, ina_command, median_pitch_command, silero_command
from threadpoolctl import threadpool_limits

import voxtally

MINUTE, HOUR = 60, 3600
LENGTHS = {"1 s": 1, "1 min": MINUTE, "1 h": HOUR, "10 h": 10 * HOUR}
_FORMAT_NAMES = ("WAV, 16 kHz mono", "WAV", "FLAC", "MP3", "AAC", "Opus", "MP4 video")


def ours(command: str, path: Path, repeats: int = 5, model: str = "default") -> Cost:
    return run([*VOXTALLY, command, path, "--jobs", 1, "--format", "csv", "--model", model], repeats)


def beside_peers() -> str:
    clip, show, hour = recording(5), recording(10 * MINUTE), recording(HOUR)
    with tempfile.TemporaryDirectory() as folder:
        ina = [run(ina_command([path], Path(folder)), env=INA_ENV) for path in (show, clip)]
    cold = ours("classify", clip, 15)
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}
    races = [
        ("`segment`, 10 min", ours("segment", show), "inaSpeechSegmenter", ina[0]),
        ("`segment --model accurate`, 10 min", ours("segment", show, 3, "accurate"), "inaSpeechSegmenter", ina[0]),
        ("`segment`, 1 h", ours("segment", hour), "silero-vad, which only finds speech", run(silero_command(hour), 3)),
        ("`classify`, 5 s", cold, "inaSpeechSegmenter", ina[1]),
        ("`classify --model accurate`, 5 s", ours("classify", clip, 3, "accurate"), "inaSpeechSegmenter", ina[1]),
        ("`classify`, 5 s", cold, "Median pitch with Praat", run(median_pitch_command(clip), 15, one_thread)),
        (
            "`classify`, 5 s",
            cold,
            "`import numpy, av`",
            run([sys.executable, "-c", "import numpy, av"], 15, one_thread),
        ),
    ]
    lines = [
        [
            job,
            f"{us.cpu:.2f}",
            name,
            f"{peer.cpu:.2f}",
            f"{peer.cpu / us.cpu:.1f}",
            f"{us.peak_mb:.0f} / {peer.peak_mb:.0f}",
        ]
        for job, us, name, peer in races
    ]
    return table(["Job, on WAV", "CPU s", "Peer", "Its CPU s", "Times as fast", "Peak MB, ours / its"], lines)


def by_format() -> str:
    lines = []
    for name, suffix in zip(_FORMAT_NAMES, SUFFIXES, strict=True):
        costs = [ours("segment", recording(seconds, suffix), 3).cpu for seconds in (1, MINUTE, HOUR)]
        ffmpeg = ["ffmpeg", "-v", "error", "-threads", 1, "-i", recording(HOUR, suffix), "-vn"]
        decodes = [run([*ffmpeg, *how, "-f", "null", "-"], 3).cpu for how in ([], ["-ac", 1, "-ar", 16_000])]
        lines.append(
            [name, *(f"{cpu:.2f}" for cpu in costs), *(f"{cpu:.2f} ({costs[-1] / cpu:.1f})" for cpu in decodes)]
        )
    return table(["Format", "1 s", "1 min", "1 h", "ffmpeg decodes 1 h", "... to 16 kHz mono"], lines)


def library_cpu(name: str, path: Path, repeats: int) -> float:
    call, costs = getattr(voxtally, name), []
    with threadpool_limits(1):
        for _ in range(repeats):
            started = time.process_time()
            call(path)
            costs.append(time.process_time() - started)
    return sorted(costs)[repeats // 2]


def by_length() -> str:
    lines = []
    inputs = [(recording(seconds), 9 if seconds <= MINUTE else 1) for seconds in LENGTHS.values()]
    for name in ("classify", "segment", "frames"):
        lines.append([f"`voxtally.{name}()`", *(f"{library_cpu(name, *one):.3g}" for one in inputs)])
        costs = [ours(name, *one) for one in inputs]
        lines.append([f"`voxtally {name}`", *(f"{cost.cpu:.2f} ({cost.peak_mb:.0f} MB)" for cost in costs)])
    costs = [ours("segment", path, 1, "accurate") for path, _ in inputs[:-1]]
    lines.append(
        ["`voxtally segment --model accurate`", *(f"{one.cpu:.2f} ({one.peak_mb:.0f} MB)" for one in costs), ""]
    )
    return table(["Call", *LENGTHS], lines)


def install_size() -> str:
    def megabytes(folder: Path) -> int:
        return round(sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6)

    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, ROOT], check=True)
        lines = [
            ["voxtally", megabytes(Path(folder))],
            ["inaSpeechSegmenter, for the CPU", megabytes(INA_HOME / "lib")],
        ]
    return table(["With its dependencies", "MB"], lines)


TABLES = {"peers": beside_peers, "formats": by_format, "lengths": by_length, "install": install_size}

if __name__ == "__main__":
    for table_name in sys.argv[1:] or TABLES:
        publish(ROOT / "docs" / "speed.md", table_name, TABLES[table_name]())
