"""Make examples/show.opus: a jingle, a man, a woman, and the jingle again."""

from pathlib import Path

import numpy as np
import soundfile

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import read_audio

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
_BEAT_SECONDS = 0.25
_CHORDS = ((48, 60, 64, 67), (45, 60, 64, 69), (41, 60, 65, 69), (43, 59, 62, 67))  # As MIDI numbers.


def pluck(note: int, seconds: float) -> np.ndarray:
    time, hz = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE, 440 * 2 ** ((note - 69) / 12)
    partials = (np.sin(2 * np.pi * order * hz * time) * np.exp(-2.5 * order * time) / order for order in range(1, 9))
    return sum(partials) * np.minimum(time * 300, 1)


def jingle() -> np.ndarray:
    samples = np.zeros(5 * SAMPLE_RATE)
    for beat in range(16):
        bass, *chord = _CHORDS[beat // 4]
        notes = [chord[(0, 1, 2, 1)[beat % 4]] + 12, *([bass, *chord] if beat % 2 == 0 else [])]
        start = int(beat * _BEAT_SECONDS * SAMPLE_RATE)
        samples[start : start + SAMPLE_RATE] += sum(pluck(note, 1) for note in notes)
    return samples


def main() -> None:
    woman, man = (read_audio(EXAMPLES / name) for name in ("first.wav", "second.wav"))
    show = np.zeros(15 * SAMPLE_RATE)
    for seconds, sound in ((0, jingle()), (4, man), (6.9, woman), (10, jingle())):
        start = int(seconds * SAMPLE_RATE)
        show[start : start + len(sound)] += 0.06 * sound / sound.std()
    soundfile.write(EXAMPLES / "show.opus", show, SAMPLE_RATE, "OPUS", format="OGG")


if __name__ == "__main__":
    main()
