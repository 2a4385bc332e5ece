import csv

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from support import RATE

from voxtally.api import acoustic_features
from voxtally.errors import AudioError
from voxtally.features import acoustic
from voxtally.features.low_bins import lowest_bins


def test_features_equal_rs(shared):
    golden = shared / "papers" / "golden"
    originals = [path for path in sorted((golden / "wav").iterdir()) if path.stem.count("_") == 1]
    joined = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in originals])
    made = {"joined": joined, "joined_first_20480": joined[:20480], "joined_first_20514": joined[:20514]}
    rows = list(csv.DictReader((golden / "features.csv").read_text().splitlines()))
    assert len(rows) == 68
    for row in rows:
        variant, _, raw = row["variant"].partition("-")
        source = {"source": golden / "wav" / row["file"]}
        if row["file"] in made:
            source = {"source": made[row["file"]], "sample_rate": RATE}
        found = acoustic_features(**source, variant=variant)
        for name in acoustic.NAMES[: 12 if raw else 20]:
            expected = float(row[name])
            assert abs(found[name] - expected) <= 1e-9 * abs(expected) + 1e-12, (row["file"], variant, name)


@given(st.integers(2048, 40_000), st.floats(0.001, 0.14))
def test_lowest_bins_equal_the_whole_transforms(length, share):
    samples, count = np.random.default_rng(length).normal(size=length), int(length * share)
    np.testing.assert_allclose(lowest_bins(samples, count), np.fft.rfft(samples)[:count], atol=1e-10)


@pytest.mark.parametrize("hz", [100, 200])
def test_a_buzz_has_its_own_pitch(hz):
    pulses = np.convolve(np.arange(2 * RATE) % (RATE // hz) == 0, 0.8 ** np.arange(30))
    assert acoustic_features(pulses, sample_rate=RATE)["meanfun"] == pytest.approx(hz / 1000, rel=0.02)


def test_only_the_first_channel_and_the_first_20_seconds_count(female_samples, male_samples):
    first = np.resize(female_samples, 25 * RATE)
    stereo = np.stack([first, np.resize(male_samples, len(first))])
    assert acoustic_features(stereo, sample_rate=RATE) == acoustic_features(first[: 20 * RATE], sample_rate=RATE)


def test_the_variants_differ_in_the_shortest_input_and_by_one_dominant_bin(male_samples):
    frame = male_samples[RATE : RATE + 2048]
    with pytest.raises(AudioError, match="too short"):
        acoustic_features(frame, sample_rate=RATE)
    current = acoustic_features(frame, sample_rate=RATE, variant="current")
    old = acoustic_features(np.append(frame, 0), sample_rate=RATE)
    assert old["meandom"] - current["meandom"] == pytest.approx(RATE / 2048 / 1000)


@pytest.mark.parametrize(("samples", "cause"), [(np.zeros(9000), "silent"), (np.full(9000, np.nan), "NaN")])
def test_unusable_audio_is_rejected_with_its_cause(samples, cause):
    with pytest.raises(AudioError, match=f"ndarray.*{cause}"):
        acoustic_features(samples, sample_rate=RATE)


@pytest.mark.parametrize(
    ("sounding", "missing"),
    [
        ({(8500, 9000): 5}, {"meanfun", "minfun", "maxfun", "meandom", "mindom", "maxdom", "dfrange", "modindx"}),
        ({(100, 1900): 5, (4200, 6000): 9}, {"modindx"}),
    ],
)
def test_features_that_no_frame_defines_are_missing(sounding, missing):
    samples = np.zeros(9000)
    for (first, end), period in sounding.items():
        samples[first:end] = np.sin(np.arange(end - first) / period)
    found = acoustic_features(samples, sample_rate=RATE)
    assert {name for name, value in found.items() if value is None} == missing
    assert acoustic.why_missing(np.array(list(found.values()), float))


@given(
    st.sampled_from([2000, 8000, 44_100, 384_000, 768_000]), st.integers(0, 9000), st.sampled_from(acoustic.VARIANTS)
)
def test_any_rate_and_length_gives_features_or_a_reason(rate, length, variant):
    try:
        found = acoustic_features(np.random.default_rng(0).normal(size=length), sample_rate=rate, variant=variant)
    except AudioError as error:
        assert "too short" in str(error)
    else:
        assert 0 <= found["Q25"] <= found["median"] <= found["Q75"] <= 0.2801
