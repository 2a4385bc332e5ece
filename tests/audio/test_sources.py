from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import FEMALE_CLIP, MALE_CLIP, RATE

import voxtally
from voxtally.audio.inputs import find_audio
from voxtally.audio.reader import read_audio


class Decoder:
    """With the shape of TorchCodec's."""

    def __init__(self, samples):
        self._samples = samples

    def get_all_samples(self):
        if self._samples is None:
            raise RuntimeError("no frames")
        return SimpleNamespace(data=self._samples[None], sample_rate=RATE)


def test_tensors_are_read_as_arrays(female_samples):
    torch = pytest.importorskip("torch")
    tensor = torch.from_numpy(female_samples)
    for source in (tensor, tensor[None], tensor.clone().requires_grad_(), tensor.double(), (tensor * 32768).short()):
        assert np.array_equal(read_audio(source, RATE), female_samples)
    assert read_audio(tensor.bfloat16(), RATE) == pytest.approx(female_samples, abs=0.005)
    assert [one.result.label for one in voxtally.classify_many(tensor, sample_rate=RATE, jobs=1)] == ["female"]
    with pytest.raises(ValueError, match="sample_rate"):
        voxtally.classify(tensor)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: {"array": x, "sampling_rate": RATE, "path": None},
        lambda x: {"array": x.tolist(), "sampling_rate": RATE, "path": "gone.mp3"},
        lambda x: {"path": "gone.wav", "bytes": FEMALE_CLIP.read_bytes()},
        lambda x: {"path": str(FEMALE_CLIP), "bytes": None},
        lambda x: {"audio": Decoder(x), "sentence": "A whole row."},
        lambda x: {"waveform": SimpleNamespace(numpy=lambda: x[None]), "sample_rate": RATE},
        lambda x: {"waveform": np.stack([0 * x, x]), "sample_rate": RATE, "channel": 1},
        lambda x: {"audio": FEMALE_CLIP, "channel": 0, "uri": "first"},
        Decoder,
    ],
)
def test_the_audio_of_other_libraries_is_read_as_it_is(wrap, female_samples):
    source, expected = wrap(female_samples), voxtally.classify(FEMALE_CLIP)
    assert np.array_equal(read_audio(source, 44_100), female_samples)
    assert voxtally.classify(source) == expected
    for sources, count in ((source, 1), ([source, source], 2)):
        assert [one.result.label for one in voxtally.classify_many(sources, jobs=1)] == [expected.label] * count


def test_a_dictionary_is_named_by_its_path_and_a_file_can_go_to_a_worker():
    stored, named = find_audio([{"path": "a.wav", "bytes": b"junk"}, {"audio": MALE_CLIP, "channel": 1}])
    assert (stored.name, stored.is_portable) == ("a.wav", False)
    assert (named.name, named.is_portable, named.part.channel) == (str(MALE_CLIP), True, 1)
    with pytest.raises(TypeError, match="This one has the keys sound"):
        voxtally.classify({"sound": MALE_CLIP})


@pytest.mark.parametrize(
    "column",
    [np.array, lambda paths: np.array(paths, object), pd.Series, pd.Index, lambda x: pd.Series(x, [7, 3], "category")],
)
def test_a_column_of_paths_is_many_sources(column):
    outcomes = voxtally.classify_many(column([str(FEMALE_CLIP), str(MALE_CLIP)]), jobs=1)
    assert [one.result.label for one in outcomes] == ["female", "male"]


def test_a_column_of_numbers_is_one_source(male_samples):
    outcomes = voxtally.classify_many(pd.Series(male_samples), sample_rate=RATE, jobs=1)
    assert [one.result.label for one in outcomes] == ["male"]


def test_an_empty_cell_or_a_broken_decoder_fails_alone(tmp_path):
    column = pd.Series([None, np.nan, pd.NA, Decoder(None), tmp_path, tmp_path / "gone.wav", MALE_CLIP])
    *failed, last = voxtally.classify_many(column, jobs=1)
    assert [one.error.exception.kind for one in failed] == ["missing"] * 3 + ["damaged", "missing", "missing"]
    assert last.result.label == "male"
