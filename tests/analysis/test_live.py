import tracemalloc

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import RATE

import voxtally


def follow(pieces, sample_rate=RATE, **options):
    stream = voxtally.Stream(sample_rate, **options)
    return [update for piece in pieces for update in stream.push(piece)] + stream.finish()


def speech_of(samples):
    speech = [segment for segment in voxtally.segment(samples, sample_rate=RATE) if segment.label in ("female", "male")]
    return samples[round(speech[0].start * RATE) : round(speech[-1].end * RATE)]


@pytest.fixture(scope="module")
def stereo_bytes(female_samples):
    mono = soxr.resample(female_samples[RATE // 2 : 3 * RATE // 2], RATE, 44_100)
    return (np.stack([mono, -mono], axis=1) * 32767).astype("<i2").tobytes()


@settings(max_examples=15)
@given(st.lists(st.integers(0, 176_400), max_size=40))
def test_updates_do_not_depend_on_how_bytes_are_cut(stereo_bytes, cuts):
    pieces = [piece.tobytes() for piece in np.split(np.frombuffer(stereo_bytes, np.uint8), sorted(cuts))]
    assert follow(pieces, 44_100, channels=2) == follow([stereo_bytes], 44_100, channels=2)


def test_arrays_and_bytes_agree(stereo_bytes):
    samples = np.frombuffer(stereo_bytes, "<i2").reshape(-1, 2)
    updates = follow([stereo_bytes], 44_100, channels=2)
    assert updates[-1].label == "female"
    assert follow(np.array_split(samples / 32768, 7), 44_100, channels=2) == updates


def test_there_are_five_updates_a_second_and_the_tally_ends_complete(female_samples, male_samples):
    samples = np.concatenate([female_samples, male_samples])
    updates = follow([samples])
    assert np.diff([0] + [update.time for update in updates]).max() <= 0.2
    assert updates[-1].time == pytest.approx(len(samples) / RATE, abs=0.001)
    assert sum(updates[-1].seconds.values()) == pytest.approx(len(samples) / RATE, abs=0.005)
    assert updates[-1].female_share == pytest.approx(voxtally.segment(samples, sample_rate=RATE).female_share, abs=0.1)


@pytest.mark.parametrize("order", [("female", "male"), ("male", "female")])
def test_the_label_follows_a_change_of_speaker_within_a_second(order, female_samples, male_samples):
    first, second = (speech_of({"female": female_samples, "male": male_samples}[label]) for label in order)
    change, updates = len(first) / RATE, follow([first, second])
    voiced = [update for update in updates if update.female_probability is not None]
    assert next(update.time for update in voiced if update.time > change and update.label == order[1]) <= change + 1
    assert {update.label for update in voiced if 1 <= update.time <= change} == {order[0]}
    assert order[0] not in {update.label for update in voiced if update.time >= change + 1}


@pytest.mark.parametrize(("min_pause", "counted"), [(0.3, 0), (1, 0), (2, 1.4), (30, 1.4)])
def test_a_short_pause_counts_as_speech_in_the_tally(male_samples, min_pause, counted):
    speech = speech_of(male_samples)
    seconds = follow([speech, np.zeros(round(1.4 * RATE)), speech, np.zeros(RATE)], min_pause=min_pause)[-1].seconds
    assert seconds["male"] == pytest.approx(2 * len(speech) / RATE + counted, abs=0.4)


def test_pitch_is_near_the_clips(female_samples, male_samples):
    for samples in (female_samples, male_samples):
        pitches = [update.pitch for update in follow([samples]) if update.pitch]
        assert np.median(pitches) == pytest.approx(voxtally.classify(samples, sample_rate=RATE).median_f0, rel=0.15)


@pytest.mark.parametrize("level", [0, 0.05])
def test_silence_and_noise_get_no_gender(level):
    updates = follow([np.random.default_rng(0).normal(0, level, 3 * RATE)])
    assert {(update.female_probability, update.pitch, update.female_share) for update in updates} == {(None,) * 3}


@pytest.mark.parametrize("count", [0, 1, 639, 640, 2560, 2561, 3200, 5120])
def test_no_time_lies_past_the_end(count):
    updates = follow([np.zeros(count)])
    assert bool(updates) == bool(count)
    assert all(update.time <= count / RATE + 0.001 for update in updates)
    assert sum(updates[-1].seconds.values() if updates else []) == pytest.approx(count / RATE, abs=0.002)


def test_memory_is_flat(female_samples):
    stream, sizes = voxtally.Stream(RATE), []
    tracemalloc.start()
    for _ in range(5):
        stream.push(female_samples)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[1] < female_samples.nbytes / 2


def test_misuse_gets_a_clear_error():
    with pytest.raises(voxtally.AudioError, match="sample rate"):
        voxtally.Stream(16)
    with pytest.raises(ValueError, match="encoding"):
        voxtally.Stream(RATE, encoding="mp3")
    stream = voxtally.Stream(RATE)
    with pytest.raises(voxtally.AudioError, match="channels="):
        stream.push(np.zeros((100, 2)))
    assert stream.finish() == stream.finish() == []
    with pytest.raises(ValueError, match="finished"):
        stream.push(b"")


def test_a_stream_goes_on_after_bad_samples(female_samples):
    stream = voxtally.Stream(RATE)
    with pytest.raises(voxtally.AudioError, match="NaN"):
        stream.push(np.full(RATE, np.nan))
    assert (stream.push(female_samples) + stream.finish())[-1].female_share == 1
