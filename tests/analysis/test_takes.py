import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call
from scipy.stats import spearmanr
from support import RATE
from web_support import StandIn

import voxtally
from voxtally.analysis.takes import TYPICAL_PITCH_HZ, TYPICAL_RESONANCE_HZ, judge_take, position
from voxtally.audio.reader import Audio


def take_of(samples, model=None):
    return judge_take(voxtally.load_model(model), Audio(samples, RATE))


def test_speech_gets_the_verdict_of_classify_and_the_level_of_the_voice(female_samples):
    take = take_of(female_samples)
    assert (take.clip, take.is_sung) == (voxtally.classify(female_samples, sample_rate=RATE), False)
    assert len(take.score) == len(take.pitch) == len(voxtally.frames(female_samples, sample_rate=RATE))
    assert take_of(female_samples / 10).level == pytest.approx(take.level - 20, abs=2)


def test_singing_gets_the_verdict_of_classify_for_singing(female_samples):
    model = StandIn(female=5, sings=True)
    take = take_of(female_samples, model)
    assert (take.clip, take.is_sung) == (
        voxtally.classify(female_samples, sample_rate=RATE, model=model, singing=True),
        True,
    )
    assert take.pitch.any()


def test_the_position_keeps_moving_whatever_the_model_makes_of_the_voice(male_samples):
    sound, model = parselmouth.Sound(male_samples.astype(float), RATE), StandIn(female=-9)

    def position_at(formant_ratio, hz):
        return take_of(call(sound, "Change gender", 75, 600, formant_ratio, hz, 1, 1).values[0], model).position

    pitches = np.linspace(113, 169, 20)
    assert spearmanr(pitches, [position_at(1, hz) for hz in pitches]).statistic >= 0.9
    assert position_at(1.1, 140) > position_at(0.9, 140) + 8


def test_the_scale_has_its_two_landmarks_and_no_ends():
    assert list(map(position, TYPICAL_PITCH_HZ, TYPICAL_RESONANCE_HZ)) == pytest.approx([25, 75])
    assert position(60, 1200) < position(65, 1200) < 0 < 100 < position(400, 2000) < position(400, 2100)


@pytest.mark.parametrize("length", [0, 100, RATE])
def test_silence_has_no_measures(length):
    take = take_of(np.zeros(length, np.float32))
    assert (take.clip.label, take.level, take.resonance, take.position) == ("no_speech", None, None, None)
