import contextlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FEMALE_CLIP, MALE_CLIP, RATE, ROOT

import voxtally

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("model", ["tree", FIXTURES / "tree-v1.safetensors"])
def test_the_shipped_and_a_stored_tree_tell_the_examples_apart(model):
    female, male = (voxtally.classify(clip, model=model).female_probability for clip in (FEMALE_CLIP, MALE_CLIP))
    assert male < 0.5 < female


def test_a_tree_finds_no_speech_in_other_sounds():
    time = np.arange(3 * RATE) / RATE
    for samples in (0 * time, np.random.default_rng(0).normal(0, 0.1, len(time)), 0.3 * np.sin(2 * np.pi * 200 * time)):
        assert voxtally.classify(samples, sample_rate=RATE, model="tree").label == "no_speech"


def test_a_tree_segments_too(female_samples, male_samples):
    samples = np.concatenate([np.resize(female_samples, 6 * RATE), np.resize(male_samples, 6 * RATE)])
    spoken = [
        one.female_probability
        for one in voxtally.segment(samples, sample_rate=RATE, model="tree")
        if one.female_probability
    ]
    assert spoken[0] > 0.5 > spoken[-1]


def test_nodes_that_form_a_loop_are_refused(tmp_path):
    file = voxtally.load_model("tree").file
    replace(file, weights=file.weights | {"children": 0 * file.weights["children"]}).save(tmp_path / "loop")
    with pytest.raises(voxtally.ModelError, match="do not form a tree"):
        voxtally.load_model(tmp_path / "loop")


@pytest.mark.parametrize("name", ["tree-v1", "utterance-v1"])
@settings(max_examples=150)
@given(st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from(b'0139-e."[]{}\0\x7f\xff')), min_size=1, max_size=2))
def test_a_mangled_file_gives_a_verdict_or_a_clear_error(tmp_path, male_samples, name, edits):
    data = bytearray((FIXTURES / f"{name}.safetensors").read_bytes())
    for where, value in edits:
        data[int(where * min(len(data), 3000))] = value
    path = tmp_path / str(hash(tuple(edits)))
    path.write_bytes(data)
    with contextlib.suppress(voxtally.ModelError):
        assert voxtally.classify(male_samples[RATE : RATE + 8000], sample_rate=RATE, model=path).duration == 0.5
