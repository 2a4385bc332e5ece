import numpy as np
from support import RATE

import voxtally
from voxtally.analysis.overview import overview
from voxtally.analysis.pipeline import Pipeline
from voxtally.audio.reader import Audio


def overview_of(samples):
    return overview(Pipeline(), Audio(samples, RATE))


def test_the_curves_line_up_with_the_timeline(female_samples, male_samples):
    samples = np.concatenate([female_samples, np.zeros(8 * RATE, np.float32), male_samples])
    found = overview_of(samples)
    assert found.timeline == voxtally.segment(samples, sample_rate=RATE)
    assert len(found.peaks) == -(-len(samples) // 160)
    assert found.peaks.max() == 255
    assert not found.peaks[340:1100].any()
    female, pause, male = np.split(np.stack([found.score, found.pitch]), [100, 270], axis=1)
    assert not pause.any()
    (female_score, female_pitch), (male_score, male_pitch) = (
        [np.median(curve[curve > 0]) for curve in part] for part in (female, male)
    )
    assert male_score < 128 < female_score
    assert 80 < male_pitch < 160 < female_pitch < 300


def test_no_audio_gives_empty_curves():
    found = overview_of(np.zeros(0))
    assert (len(found.timeline), len(found.peaks), len(found.score)) == (0, 0, 0)
