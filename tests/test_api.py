import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FEMALE_CLIP, MALE_CLIP, RATE

import voxtally
from voxtally.analysis import pipeline


def speech_only(samples):
    spoken = [part for part in voxtally.segment(samples, sample_rate=RATE) if part.female_probability is not None]
    return samples[int(spoken[0].start * RATE) : int(spoken[-1].end * RATE)]


@pytest.fixture(scope="module")
def dialogue(female_samples, male_samples):
    return np.concatenate([female_samples, male_samples] * 3)


def test_every_kind_of_source_gives_the_same_verdict(female_samples):
    expected = voxtally.classify(FEMALE_CLIP)
    assert expected.label == "female"
    assert expected.female_probability > 0.9
    assert 1.5 < expected.speech_seconds < expected.duration
    with FEMALE_CLIP.open("rb") as file:
        for source in (str(FEMALE_CLIP), FEMALE_CLIP.read_bytes(), file):
            assert voxtally.classify(source) == expected
    assert voxtally.classify((female_samples * 32768).astype(np.int16), sample_rate=RATE) == expected


def test_two_voices_are_mixed_and_one_that_varies_is_not(female_samples, male_samples):
    assert voxtally.classify(np.r_[female_samples, male_samples], sample_rate=RATE).label == "mixed"
    assert voxtally.classify(np.r_[male_samples, male_samples / 5, male_samples], sample_rate=RATE).label == "male"


def test_asking_for_certainty_gives_unsure_but_keeps_the_probability():
    clip = voxtally.classify(MALE_CLIP, confidence=1)
    assert clip.label == "unsure"
    assert clip.female_probability < 0.1
    assert voxtally.segment(MALE_CLIP, confidence=1).seconds["unsure"] > 1


def test_a_change_of_speaker_with_no_pause_is_placed_within_half_a_second(female_samples, male_samples):
    first, second = np.tile(speech_only(female_samples), 2), np.tile(speech_only(male_samples), 2)
    turns = voxtally.segment(np.r_[first, second], sample_rate=RATE, min_pause=0.6)
    spoken = [turn for turn in turns if turn.female_probability is not None]
    assert [turn.label for turn in spoken] == ["female", "male"]
    assert spoken[1].start == pytest.approx(len(first) / RATE, abs=0.5)


@settings(max_examples=30)
@given(st.integers(0, 8 * RATE), st.integers(0, 16 * RATE), st.floats(0, 3), st.floats(0, 2))
def test_a_timeline_covers_the_audio_exactly(dialogue, first, length, min_segment, min_pause):
    samples = dialogue[first : first + length]
    timeline = voxtally.segment(samples, sample_rate=RATE, min_segment=min_segment, min_pause=min_pause)
    assert timeline.duration == len(samples) // 16 / 1000
    assert sum(timeline.seconds.values()) == pytest.approx(timeline.duration)
    for one, other in pairwise(timeline):
        assert one.end == other.start
        assert one.label != other.label
        assert one.duration >= min_segment - 1e-6
    for part in timeline:
        assert (part.female_probability is None) == (part.label in ("music", "noise", "silence"))


def test_a_pause_splits_speech_only_when_long_enough(male_samples):
    speech = speech_only(male_samples)
    samples = np.r_[speech, np.zeros(RATE, np.float32), speech]
    assert "silence" in [part.label for part in voxtally.segment(samples, sample_rate=RATE)][1:-1]
    assert "silence" not in [part.label for part in voxtally.segment(samples, sample_rate=RATE, min_pause=2)][1:-1]


def test_times_count_from_the_start_of_the_file(dialogue):
    timeline = voxtally.segment(dialogue, sample_rate=RATE, start=3.5, end=6)
    assert (timeline[0].start, timeline[-1].end, timeline.female_share) == (3.5, 6, 0)


def test_smoothing_in_chunks_matches_smoothing_at_once(dialogue, monkeypatch):
    samples = np.tile(dialogue, 25)
    at_once = voxtally.segment(samples, sample_rate=RATE), voxtally.classify(samples, sample_rate=RATE)
    monkeypatch.setattr(pipeline, "_FRAMES_SMOOTHED_AT_ONCE", 2000)
    assert voxtally.segment(samples, sample_rate=RATE).seconds == pytest.approx(at_once[0].seconds, abs=0.2)
    assert voxtally.classify(samples, sample_rate=RATE) == at_once[1]


def test_frame_probabilities_sum_to_one():
    frames = voxtally.frames(FEMALE_CLIP)
    assert frames.female + frames.male + frames.music + frames.noise == pytest.approx(1, abs=1e-5)
    assert frames.times[[1, -1]] == pytest.approx([0.04, 3.28])
    assert frames.female.sum() > 10 * frames.male.sum()


def test_wrong_options_are_refused():
    for options in ({"confidence": 0.2}, {"min_pause": -1}, {"min_segment": float("nan")}, {"start": 2, "end": 1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            voxtally.segment(FEMALE_CLIP, **options)


def test_one_model_serves_many_threads():
    clips = [FEMALE_CLIP, MALE_CLIP] * 16
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(voxtally.classify, clips)) == [voxtally.classify(clip) for clip in clips]


def test_the_library_prints_nothing_sets_nothing_and_needs_no_extra():
    program = f"""
import os, sys, numpy
before = dict(os.environ), numpy.geterr()
import voxtally
voxtally.segment({str(FEMALE_CLIP)!r})
assert (dict(os.environ), numpy.geterr()) == before
assert not {{"torch", "scipy", "av", "click"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
