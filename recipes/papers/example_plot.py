"""Draw the two example clips, one after the other, for docs/evaluation.md."""

import numpy as np
from corpus import ROOT
from publishing import IMAGES

import voxtally
from voxtally.audio.reader import read_audio

if __name__ == "__main__":
    samples = np.concatenate([read_audio(ROOT / "examples" / name) for name in ("first.wav", "second.wav")])
    voxtally.plot(samples, IMAGES / "plot.png", sample_rate=16_000)
