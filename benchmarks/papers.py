"""What the papers' features, trees and pictures cost. Publishes its tables in docs/speed.md.

Takes about two minutes.
"""

import sys
import tempfile
from pathlib import Path

import soundfile
from inputs import ROOT, SHARED, recording
from measure import VOXTALLY, Cost, run, table
from pages import publish

GOLDEN = SHARED / "papers" / "golden"
DEV = SHARED / "data" / "dev"
R_SECONDS = 0.059  # CPU time of `specan3` for a second of audio, from a separate run.
ONE_JOB = ("--jobs", 1)


def library(code: str) -> list[str]:
    return [sys.executable, "-c", f"import voxtally\n{code}"]


def row(name: str, cost: Cost, *more: str) -> list[str]:
    return [name, f"{cost.cpu:.2f}", f"{cost.peak_mb:.0f}", *more]


def acoustic_rows() -> list[list[str]]:
    clips = sorted(map(str, (GOLDEN / "wav").iterdir()))
    seconds, rows = sum(soundfile.info(clip).duration for clip in clips), []
    for copies in (1, 10, 100):
        commands = {"`features`": [*VOXTALLY, "features", *clips * copies, "--format", "csv", *ONE_JOB]}
        if copies == 100:
            commands["`acoustic_features`"] = library(
                f"for clip in {clips} * {copies}: voxtally.acoustic_features(clip)"
            )
        for name, command in commands.items():
            cost = run(command, 3)
            size = f"{len(clips) * copies:,} clips, {seconds * copies:,.0f} s"
            rows.append(row(f"{name}, {size}", cost, f"{R_SECONDS * seconds * copies / cost.cpu:.0f}"))
    return rows


def mfcc_rows() -> list[list[str]]:
    rows = []
    for seconds in (360, 3600):
        path = str(recording(seconds))
        rows.append(
            row(
                f"`features --mfcc`, {seconds:,} s to CSV",
                run([*VOXTALLY, "features", "--mfcc", path, "-f", "csv"]),
                "",
            )
        )
        rows.append(row(f"`mfcc_features`, {seconds:,} s", run(library(f"voxtally.mfcc_features({path!r})")), ""))
    return rows


def model_rows(work: Path) -> list[list[str]]:
    voices, larger = GOLDEN / "voice.csv", work / "larger.csv"
    header, _, body = voices.read_text().partition("\n")
    larger.write_text(f"{header}\n{body * 10}")
    commands = {
        "`tune`, voice.csv: the grid and the sweeps": ["tune", voices],
        "`tune`, ten times the rows": ["tune", larger],
        "`train --kind tree`, 374 Opus clips": ["train", DEV / "speech.csv", "--kind", "tree", "-o", work / "tree"],
        "`evaluate`, 374 Opus clips": ["evaluate", DEV / "speech.csv"],
        "`evaluate`, the same by corpus, as HTML": ["evaluate", DEV / "speech.csv", "--by", "corpus", "-f", "html"],
        "`evaluate`, 21 min of timelines": ["evaluate", DEV / "programmes.csv"],
    }
    for seconds in (5, 360, 3600):
        commands[f"`explain`, {seconds:,} s"] = ["explain", recording(seconds)]
        commands[f"`classify --model tree`, {seconds:,} s"] = ["classify", recording(seconds), "--model", "tree"]
        commands[f"`plot`, {seconds:,} s"] = ["plot", recording(seconds), "-o", work / "plot.png"]
    rows = [row(name, run([*VOXTALLY, *arguments, *ONE_JOB])) for name, arguments in commands.items()]
    return [row("`voxtally.tune`, voice.csv", run(library(f"voxtally.tune({str(voices)!r})"))), *rows]


if __name__ == "__main__":
    features = table(["Job", "CPU s", "Peak MB", "Times as fast as R"], [*acoustic_rows(), *mfcc_rows()])
    publish(ROOT / "docs" / "speed.md", "features", features)
    with tempfile.TemporaryDirectory() as folder:
        publish(ROOT / "docs" / "speed.md", "training", table(["Job", "CPU s", "Peak MB"], model_rows(Path(folder))))
