import contextlib
import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FEMALE_CLIP, ROOT

import voxtally
from voxtally import ModelError, load_model
from voxtally.models import file as model_file

STORED = ROOT / "tests" / "fixtures" / "frame-network-v1.safetensors"


def test_a_stored_model_still_gives_its_answer():
    frames = voxtally.frames(FEMALE_CLIP, model=STORED)
    assert frames.female_logit[[0, 40, 80]] == pytest.approx([0.4943, 0.5097, 0.5645], abs=1e-3)


def test_a_saved_model_is_the_same_model(tmp_path):
    load_model().save(tmp_path / "copy")
    assert load_model(tmp_path / "copy").info == load_model().info
    assert voxtally.classify(FEMALE_CLIP, model=tmp_path / "copy") == voxtally.classify(FEMALE_CLIP)


def test_a_rewritten_file_is_read_again(tmp_path):
    for name in ("one", "two"):
        dataclasses.replace(load_model(STORED).file, name=name).save(tmp_path / "model")
        assert load_model(tmp_path / "model").info["name"] == name


def test_errors_say_what_is_wrong(tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="shipped models are: accurate, default"):
        load_model("nonesuch")
    with pytest.raises(ModelError, match="not a voxtally model"):
        load_model(FEMALE_CLIP)
    stored = load_model(STORED).file
    dataclasses.replace(stored, weights=stored.weights | {"head.bias": np.full(5, np.nan)}).save(tmp_path / "nan")
    with pytest.raises(ModelError, match="NaN"):
        load_model(tmp_path / "nan")
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        dataclasses.replace(stored).save(tmp_path / "future")
    with pytest.raises(ModelError, match="newer voxtally"):
        load_model(tmp_path / "future")


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 2500), st.sampled_from(b'0139-e."[]{}\0\xff')), min_size=1, max_size=3))
def test_a_mangled_file_gives_a_verdict_or_a_clear_error(tmp_path, male_samples, edits):
    data = bytearray(STORED.read_bytes())
    for where, value in edits:
        data[where] = value
    path = tmp_path / str(hash(tuple(edits)))
    path.write_bytes(data)
    with contextlib.suppress(ModelError):
        assert voxtally.classify(male_samples[:8000], sample_rate=16_000, model=path).duration == 0.5
