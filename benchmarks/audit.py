"""Simulate audits with the dev references as the listener, and time the drawing of one.

`audit.py intervals`, `audit.py made_up` and `audit.py drawing` each run one part.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from measure import VOXTALLY, run, table
from pages import publish

import voxtally
from voxtally.stats.audit.estimates import share_with_interval
from voxtally.stats.audit.strata import STRATA, TICKS, Stratifier, allocate
from voxtally.stats.sources import open_results
from voxtally.training.augmentation.acoustics import log_uniform

ROOT = Path(__file__).resolve().parent.parent
DEV = ROOT.parent / "shared" / "data" / "dev"
ARCHIVES = {
    "Programmes": ["programmes/*.opus"],
    "Meetings and talks": ["timelines/ami-*.opus", "timelines/sarawak-*.opus"],
}
SHARES = (0.05, 0.1, 0.2, 0.35, 0.5)
DRAWS, MADE_UP_ARCHIVES = 1000, 20
FEMALE, MALE, NEITHER, UNKNOWN = range(4)  # What the listener answers. A reference may not say whose speech it marks.
# Which voice loses a fifth of its time, and which strata take it from the middles and from the edges of segments.
MODELS = {
    "As it is": None,
    "Labels a fifth of female speech male": (FEMALE, [2, 3]),
    "Labels a fifth of male speech female": (MALE, [0, 1]),
    "Misses a fifth of female speech": (FEMALE, [7, 6]),
    "Misses a fifth of male speech": (MALE, [8, 6]),
}


def time_by_stratum_and_answer(recordings):
    """Moments are drawn independently and evenly within a stratum, so this table decides all that an audit finds."""
    time = np.zeros((len(STRATA), 3))
    for audio in recordings:
        timeline = voxtally.segment(audio)
        heard = np.full(round(timeline.duration * TICKS) + 1, NEITHER)
        for span in voxtally.read_timeline(audio.with_suffix(".csv")):
            answer = {"female": FEMALE, "male": MALE, "speech": UNKNOWN}.get(span.label, NEITHER)
            heard[round(span.start * TICKS) : round(span.end * TICKS)] = answer
        stratifier, (reader,) = Stratifier(), open_results(timeline)
        for start, end, stratum in (piece for row in reader.rows() for piece in stratifier.cut(row)):
            time[stratum] += np.bincount(heard[start:end], minlength=UNKNOWN)[:UNKNOWN]
    return time


def altered(original, share, fault):
    """The archive with as much speech, of which `share` is female, as a model with that fault would label it."""
    time = original.copy()
    time[:, :NEITHER] *= np.array([share, 1 - share]) * time[:, :NEITHER].sum() / time[:, :NEITHER].sum(0)
    # Pauses within speech go with the speech that is labelled so.
    for voice in (FEMALE, MALE):
        own = [2 * voice, 2 * voice + 1]
        time[own, NEITHER] *= time[own, :NEITHER].sum() / original[own, :NEITHER].sum()
    if fault:
        voice, strata = fault
        own = [2 * voice, 2 * voice + 1]
        time[strata] += time[own] / 5
        time[own] *= 4 / 5
    return time


def audits(time, answers, generator):
    """The lower and the upper end of each audit's interval."""
    sizes = time.sum(1)
    odds = (time + 1e-12) / (time + 1e-12).sum(1, keepdims=True)
    return share_with_interval(sizes, generator.multinomial(allocate(sizes, answers), odds, (DRAWS, len(STRATA))))[1:]


def width_without_model(time, answers, generator):
    """The mean width of Wilson's interval, from moments that are drawn evenly from all time."""
    female, male, _ = generator.multinomial(answers, time.sum(0) / time.sum(), DRAWS).T
    count, square = female + male, 1.96**2
    return np.mean(2 * np.sqrt(square * (female * male / count + square / 4)) / (count + square))


def intervals():
    generator = np.random.default_rng(0)
    for name, patterns in ARCHIVES.items():
        original = time_by_stratum_and_answer(sorted(path for pattern in patterns for path in DEV.glob(pattern)))
        rows = []
        for model, fault in MODELS.items():
            held, widths = {100: [], 300: []}, []
            for share in SHARES:
                time = altered(original, share, fault)
                truth = time[:, FEMALE].sum() / time[:, :NEITHER].sum()
                for answers, found in held.items():
                    low, high = audits(time, answers, generator)
                    found.append(f"{np.mean((low <= truth) & (truth <= high)) * 100:.1f}")
                widths.append(f"{np.mean(high - low) / width_without_model(time, 300, generator):.2f}")
            rows.append([model, *(", ".join(cells) for cells in (*held.values(), widths))])
        header = [f"{name}: the model", "Held with 100 answers, %", "Held with 300, %", "Relative width with 300"]
        publish(ROOT / "docs" / "audit.md", f"audit-{name.split()[0].lower()}", table(header, rows))


def made_up_archive(share, generator):
    """With a model that takes from 0.1 to 25 % of each voice for the other, and misses up to 30 %."""

    between = partial(log_uniform, generator)
    time, error = np.zeros((len(STRATA), 3)), between(0.003, 0.1)
    speech, edges, music = generator.uniform([0.5, 0.1, 0], [0.95, 0.4, 0.8])
    for voice, own, other in ((FEMALE, [0, 1], [2, 3]), (MALE, [2, 3], [0, 1])):
        wrong, missed, unsure = min(error * between(0.3, 3), 0.25), between(0.006, 0.3), error * between(0.1, 1)
        doubtful = generator.uniform(0.4, 0.9)
        time[own, voice] = (1 - wrong - missed - unsure) * np.array([1 - edges, edges])
        time[other, voice] = wrong * np.array([1 - doubtful, doubtful])
        time[4, voice], time[6:, voice] = unsure, missed * generator.dirichlet([2, 0.5, 1])
    time[:, :NEITHER] *= speech * np.array([share, 1 - share])
    time[:4, NEITHER] = time[:4].sum(1) * between(0.005, 0.08) * np.array([0.5, 2, 0.5, 2])
    time[6:, NEITHER] = (1 - speech) * np.array([edges, (1 - edges) * music, (1 - edges) * (1 - music)])
    return time


def made_up():
    generator, rows = np.random.default_rng(1), []
    for answers in (100, 300):
        held = np.zeros((len(SHARES), MADE_UP_ARCHIVES))
        for row, share in zip(held, SHARES, strict=True):
            for index in range(MADE_UP_ARCHIVES):
                low, high = audits(made_up_archive(share, generator), answers, generator)
                row[index] = np.mean((low <= share) & (share <= high)) * 100
        rows.append([answers, *(", ".join(f"{one:.1f}" for one in ends) for ends in (held.mean(1), held.min(1)))])
    header = ["Answers", "Held on average, %", "Held in the worst archive, %"]
    publish(ROOT / "docs" / "audit.md", "audit-made-up", table(header, rows))


def drawing():
    """Each hour of the archive is a link to one MP3 file of the dev programmes, and its result likewise."""
    import av

    with tempfile.TemporaryDirectory() as folder:
        work, rows = Path(folder), []
        with av.open(work / "hour.mp3", "w") as output:
            stream = output.add_stream("libmp3lame", rate=48_000, layout="mono", options={"compression_level": "9"})
            for path in sorted(DEV.glob("programmes/*.opus")) * 3:
                with av.open(path) as programme:
                    for frame in programme.decode(audio=0):
                        frame.pts = None
                        output.mux(stream.encode(frame))
            output.mux(stream.encode(None))
        timeline = voxtally.segment(work / "hour.mp3")
        voxtally.save_timeline(timeline, work / "hour.csv")
        for hours in (100, 1000):
            audio, results = work / f"audio{hours}", work / f"results{hours}"
            audio.mkdir(), results.mkdir()
            for index in range(round(hours * 3600 / timeline.duration)):
                os.link(work / "hour.mp3", audio / f"{index}.mp3")
                os.link(work / "hour.csv", results / f"{index}.mp3.csv")
            cost = run([*VOXTALLY, "audit", results, "--audio", audio, "--output", work / f"audit{hours}"])
            rows.append(
                [
                    f"{hours:,} hours of MP3, in {(index + 1) * len(timeline):,} segments",
                    f"{cost.cpu:.1f}",
                    f"{cost.peak_mb:.0f}",
                ]
            )
    measured = table(["`audit` draws 300 excerpts from", "CPU s", "Peak MB"], rows)
    if "<!-- table: audit -->" in (ROOT / "docs" / "speed.md").read_text("utf-8"):
        publish(ROOT / "docs" / "speed.md", "audit", measured)
    else:
        print(measured)


if __name__ == "__main__":
    for part in (intervals, made_up, drawing):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
