"""What each manifest reader costs, on a small input and on ten times the rows. Takes about a minute.

The rows are read and written again, and no audio is analysed. Start-up is left out, since it would hide any growth.
An argument sets the smaller number of rows.
"""

import gzip
import io
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas
import pyarrow.parquet
from inputs import ROOT
from measure import VOXTALLY, run, table
from pages import publish

from voxtally.datasets.entries import Layout
from voxtally.datasets.manifests import open_manifest
from voxtally.datasets.outputs import open_output
from voxtally.datasets.splitting import split_manifest

CLIP = ROOT / "examples" / "second.wav"
MOST_GROWTH = 11
EMBEDDED_SHARE = 10  # Rows that hold audio are a thousand times the size, so there are fewer of them.


def frame(rows: int) -> pandas.DataFrame:
    numbers = pandas.RangeIndex(rows)
    columns = {"speaker": [f"s{row // 20}" for row in numbers], "duration": 2.0 + numbers % 7 / 10}
    return pandas.DataFrame({"file_name": str(CLIP), "gender": ["fm"[row // 20 % 2] for row in numbers], **columns})


def saved(path: Path, content: str | bytes) -> Path:
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def kaldi(rows: int, folder: Path) -> Path:
    saved(folder / "wav.scp", "".join(f"r{row} sph2pipe -f wav -p -c 1 {CLIP} |\n" for row in range(rows)))
    saved(folder / "utt2spk", "".join(f"r{row} s{row // 20}\n" for row in range(rows)))
    return folder


def parquet(rows: int, folder: Path, with_audio: bool = False) -> Path:
    columns = pyarrow.Table.from_pandas(frame(rows))
    if with_audio:  # No two are alike, or Parquet would store one.
        sound = CLIP.read_bytes()[:-4]
        audio = [{"bytes": sound + row.to_bytes(4), "path": f"{row}.wav"} for row in range(rows)]
        columns = columns.append_column("audio", pyarrow.array(audio))
    pyarrow.parquet.write_table(columns, folder / "a.parquet", row_group_size=100 if with_audio else None)
    return folder / "a.parquet"


def nested_json(rows: int, folder: Path) -> Path:
    return saved(folder / "a.jsonl", (json.dumps({"audio": {"path": str(CLIP)}, "gender": "m"}) + "\n") * rows)


def copy(source: Any, output: Path) -> None:
    manifest = open_manifest(source, Layout())
    with open_output(output) as file:
        rows = ((entry.content, {"voice_label": "male"}) for entry in manifest)
        manifest.write(rows, {"voice_label": str}, file, output.suffix[1:])


def split(source: Any, output: Path) -> None:
    split_manifest(source, io.StringIO(), splits="train=80,test=20", balance=True, max_speaker_clips=15, jobs=1)


def csv(rows: int, folder: Path) -> Path:
    return saved(folder / "metadata.csv", frame(rows).to_csv(index=False))


# What makes each input, what is done with it, and the output's ending.
CASES: dict[str, tuple[Callable[[int, Path], Any], Callable[[Any, Path], None], str]] = {
    "Audio folder": (lambda rows, folder: csv(rows, folder).parent, copy, "csv"),
    "Gzipped CSV": (lambda *size: saved(size[1] / "a.gz", gzip.compress(csv(*size).read_bytes())), copy, "csv"),
    "JSON lines with `audio.path`": (nested_json, copy, "jsonl"),
    "Kaldi with commands": (kaldi, copy, "tsv"),
    "DataFrame": (lambda rows, folder: frame(rows), copy, "csv"),
    "CSV to Parquet": (csv, copy, "parquet"),
    "Parquet": (parquet, copy, "parquet"),
    "Parquet with audio": (lambda rows, folder: parquet(rows, folder, True), copy, "parquet"),
    "`split`": (csv, split, "csv"),
}


def cpu_seconds(name: str, rows: int) -> float:
    make, job, ending = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        source, times = make(rows, Path(folder)), []
        for _ in range(3):
            started = time.process_time()
            job(source, Path(folder) / f"out.{ending}")
            times.append(time.process_time() - started)
    return min(times)


def peak_mb(rows: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = parquet(rows, Path(folder), with_audio=True)
        return run([*VOXTALLY, "label", source, "--output", f"{folder}/out.parquet", "--jobs", 1]).peak_mb


if __name__ == "__main__":
    size, lines, growths = int(sys.argv[1]) if sys.argv[1:] else 5_000, [], []
    for name in CASES:
        rows = size // EMBEDDED_SHARE if name == "Parquet with audio" else size
        small, large = cpu_seconds(name, rows), cpu_seconds(name, 10 * rows)
        growths.append(large / small)
        lines.append([name, f"{rows:,}", f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}"])
    publish(
        ROOT / "docs" / "speed.md",
        "manifests",
        table(["Manifest", "Rows", "CPU s", "With ten times the rows", "Ratio"], lines),
    )
    for rows in (size // EMBEDDED_SHARE, 10 * size // EMBEDDED_SHARE):
        print(f"`label` on Parquet with audio, {rows:,} rows: {peak_mb(rows):.0f} MB at the peak")
    sys.exit(max(growths) > MOST_GROWTH)
