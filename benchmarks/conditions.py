"""How much speech keeps its label when it is heard under worse conditions, or between other people's turns."""

import random
from collections.abc import Callable
from functools import cache

import degradations
import numpy as np
from degradations import RATE
from dev_sets import HEADINGS, MODELS, dev_set
from measure import table

import voxtally
from voxtally.audio.reader import read_audio
from voxtally.datasets.spellings import is_adult

_CLIPS = 40  # Of each gender: half read speech, half interviews.
_GENDERS = ("female", "male")
_FRAME = RATE // 100

Trial = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray | bytes, int, slice]]
"""Given a clip and one of the other gender: the audio, where a part of the clip stands in it, and that part."""


@cache
def voices(gender: str) -> list[np.ndarray]:
    """Clips of 3 s or more at one level, cut to their first word and to 6 s."""
    found = []
    for rows in (dev_set("speech"), [row for row in dev_set("wild") if row["corpus"] == "voxceleb1"]):
        rows = [row for row in rows if row["gender"] == gender and is_adult(row["age"]) and float(row["duration"]) >= 3]
        for row in random.Random(0).sample(rows, _CLIPS // 2):
            first = int(np.argmax(np.abs(row["samples"]) > 0.2 * np.abs(row["samples"]).max())) // _FRAME * _FRAME
            samples = row["samples"][max(first - 5 * _FRAME, 0) :][: 6 * RATE]
            found.append(0.05 * samples / samples.std())
    return found


def labels(audio: np.ndarray | bytes, model: str) -> np.ndarray:
    """For every 10 ms."""
    timeline = voxtally.segment(read_audio(audio, RATE), sample_rate=RATE, model=model)
    return np.repeat(
        [one.label for one in timeline], [round(one.end * 100) - round(one.start * 100) for one in timeline]
    )


def whole(change: degradations.Degradation) -> Trial:
    return lambda clip, _: (change(clip), 0, slice(0, len(clip)))


def shifted(milliseconds: int) -> Trial:
    delay = milliseconds * RATE // 1000
    return lambda clip, _: (np.pad(clip, (delay, 0)), delay, slice(0, len(clip)))


def between_turns(seconds: float, change: Callable[[np.ndarray], np.ndarray] = lambda samples: samples) -> Trial:
    """The loudest stretch of that length, with pauses of 0.2 s and the other gender on both sides."""

    def trial(clip: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, int, slice]:
        part, host = degradations.loudest(clip, seconds), other[degradations.loudest(other, 2.4)]
        pause = np.zeros(RATE // 5, np.float32)
        audio = np.concatenate([host, pause, change(clip[part]), pause, host])
        return audio + np.random.default_rng(0).normal(0, 1e-4, len(audio)), len(host) + len(pause), part

    return trial


def trials() -> dict[str, Trial]:
    noise, music = (
        [row["samples"] for row in dev_set("nonspeech") if row["kind"] == kind] for kind in ("noise", "music")
    )
    return {
        "Shifted by 10 ms": shifted(10),
        "Shifted by 30 ms": shifted(30),
        "MP3, 48 kbit/s": whole(degradations.coded_as("mp3", "libmp3lame", 48_000)),
        "AAC, 48 kbit/s": whole(degradations.coded_as("ipod", "aac", 48_000)),
        "Telephone": whole(degradations.telephone),
        "Rumble, 10 dB above the speech": whole(degradations.rumble),
        "Noise, 5 dB below": whole(degradations.mixed_with(noise, 5)),
        "Music, 5 dB below": whole(degradations.mixed_with(music, 5)),
        "An echoing room": whole(degradations.echoing),
        "Through a wall": whole(degradations.muffled),
        "Mains hum, as loud as the speech": whole(degradations.hum),
        "Clipped at a sixth of the peak": whole(degradations.clipped),
        "A caller, 20 dB below the host, for 2 s": between_turns(2, degradations.quiet_caller),
        "A reply of 0.5 s": between_turns(0.5),
    }


def share_kept(model: str, gender: str, trial: Trial, plain: list[np.ndarray]) -> float:
    """Of the time that is labelled rightly in the clips as they are."""
    kept = total = 0
    others = voices(_GENDERS[gender == "female"])
    for clip, other, before in zip(voices(gender), others, plain, strict=True):
        audio, at, part = trial(clip, other)
        was_right = before[part.start // _FRAME : part.stop // _FRAME] == gender
        after = labels(audio, model)[at // _FRAME :][: len(was_right)]
        kept, total = kept + np.sum(was_right[: len(after)] & (after == gender)), total + was_right.sum()
    return kept / total


def table_of_conditions() -> str:
    lines = {name: [] for name in trials()}
    for model in MODELS:
        plain = {gender: [labels(clip, model) for clip in voices(gender)] for gender in _GENDERS}
        for name, trial in trials().items():
            lines[name].append(" / ".join(f"{100 * share_kept(model, one, trial, plain[one]):.0f}" for one in _GENDERS))
    return table(["Women / men", *HEADINGS[:-1]], [[name, *cells] for name, cells in lines.items()])
