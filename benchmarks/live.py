"""Measure live audio, and rewrite the tables of docs/live.md and docs/speed.md."""

import csv
import random
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from inputs import ROOT, SHARED, recording
from measure import VOXTALLY, run, table
from pages import publish
from servers import Server

import voxtally
from voxtally.audio.reader import read_audio
from voxtally.datasets.spellings import is_adult

PAGE = ROOT / "docs" / "live.md"
DEV = SHARED / "data" / "dev"
RATE = 16_000
_CHANGES = 100
_TURN_SECONDS = 2.5


def follow(samples: np.ndarray) -> list[voxtally.Update]:
    stream = voxtally.Stream(RATE)
    return stream.push(samples) + stream.finish()


@cache
def turns(listing: Path, gender: str, count: int) -> list[np.ndarray]:
    """Unbroken speech, cut from clips in a fixed random order, at one loudness."""
    with open(listing, newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["gender"] == gender and is_adult(row["age"])]
    found = []
    for row in random.Random(0).sample(rows, len(rows)):
        samples = read_audio(listing.parent / row["path"])
        for segment in voxtally.segment(
            samples, sample_rate=RATE, confidence=1, min_pause=0.3
        ):  # All speech is `unsure`.
            if segment.label == "unsure" and segment.duration >= _TURN_SECONDS:
                turn = samples[round(segment.start * RATE) :][: round(_TURN_SECONDS * RATE)]
                found.append(0.05 * turn / turn.std())
                break
        if len(found) == count:
            break
    return found


def delays(listing: Path, count: int = _CHANGES) -> np.ndarray:
    """Seconds from each change of voice until the label is right, and stays so for half a second."""
    found = []
    for female, male in zip(*(turns(listing, gender, count // 2) for gender in ("female", "male")), strict=False):
        for first, second, label in ((female, male, "male"), (male, female, "female")):
            after = [one for one in follow(np.concatenate([first, second])) if one.time > _TURN_SECONDS]
            steady = (at for at in range(len(after) - 3) if all(one.label == label for one in after[at : at + 4]))
            found.append(next((after[at].time - _TURN_SECONDS for at in steady), np.inf))
    return np.array(found)


def delay_table() -> str:
    rows = []
    for name, listing in (("Read speech", "speech.csv"), ("Interviews and acted emotion", "wild.csv")):
        found = delays(DEV / listing)
        median, slow = np.percentile(found, [50, 90], method="higher")
        shares = f"{np.mean(found <= 1):.0%}", f"{np.isinf(found).mean():.0%}"
        rows.append([name, len(found), f"{median:.2f} s", f"{slow:.2f} s" if slow < np.inf else "never", *shares])
    return table(["Voices", "Changes", "Median delay", "90th percentile", "Within 1 s", "Never right"], rows)


def steadiness_table() -> str:
    """From a second into a turn that follows one of the other gender."""
    rows = []
    for name, listing in (("Read speech", "speech.csv"), ("Interviews and acted emotion", "wild.csv")):
        spoken, shares = {gender: turns(DEV / listing, gender, _CHANGES // 2) for gender in ("female", "male")}, []
        for gender, other in (("female", "male"), ("male", "female")):
            pairs = zip(spoken[other], spoken[gender], strict=False)
            late = [one for pair in pairs for one in follow(np.concatenate(pair)) if one.time >= _TURN_SECONDS + 1]
            shares.append(f"{np.mean([one.label == other for one in late]):.1%}")
        rows.append([name, *shares])
    return table(["Voices", "Women shown as male", "Men shown as female"], rows)


def tally_table() -> str:
    rows = []
    for path in sorted((DEV / "programmes").glob("*.opus")):
        with open(path.with_suffix(".csv"), newline="") as file:
            marked = [(row["label"], float(row["end"]) - float(row["start"])) for row in csv.DictReader(file)]
        female, male = (sum(seconds for label, seconds in marked if label == one) for one in ("female", "male"))
        shares = (
            female / (female + male),
            voxtally.segment(path).female_share,
            follow(read_audio(path))[-1].female_share,
        )
        rows.append([path.stem, *(f"{share:.1%}" for share in shares)])
    return table(["Recording", "True female share", "`segment`", "`Stream`"], rows)


def cost_table() -> str:
    samples = read_audio(recording(60))
    pcm = {rate: (soxr.resample(samples, RATE, rate) * 32767).astype("<i2").tobytes() for rate in (RATE, 48_000)}
    rows = []
    for rate, data in pcm.items():
        stream, size, started = voxtally.Stream(rate), 2 * round(0.08 * rate), time.process_time()
        for at in range(0, len(data), size):
            stream.push(data[at : at + size])
        rows.append([f"`Stream`, {rate // 1000} kHz", "1 min", f"{(time.process_time() - started) / 60:.1%}", ""])
    for minutes in (1, 10):
        with tempfile.NamedTemporaryFile() as file:
            file.write(pcm[RATE] * minutes)
            file.flush()
            cost = run(["sh", "-c", 'exec "$0" listen < "$1"', *VOXTALLY, file.name])
        figures = f"{cost.cpu / minutes / 60:.1%}", f"{cost.peak_mb:.0f} MB"
        rows.append(["`listen`, 16 kHz, start-up included", f"{minutes} min", *figures])
    with Server() as server:
        server.speak(pcm[48_000][:96_000], 48_000)
        started = server.cpu_seconds()
        server.speak(pcm[48_000][: 20 * 96_000], 48_000)
        figures = f"{(server.cpu_seconds() - started) / 20:.1%}", f"{server.memory_mb():.0f} MB"
        rows.append(["The server, 48 kHz, sent in real time", "20 s", *figures])
    return table(["Through", "Audio", "Share of a core", "Memory"], rows)


if __name__ == "__main__":
    publish(PAGE.with_name("speed.md"), "live", cost_table())
    publish(PAGE, "delay", delay_table())
    publish(PAGE, "steadiness", steadiness_table())
    publish(PAGE, "tally", tally_table())
