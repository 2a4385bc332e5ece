from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from voxtally import ModelError, load_model
from voxtally.analysis.windows import iter_windows
from voxtally.models import high_voices
from voxtally.models.network import Network, own_inputs
from voxtally.training.frame.network import FrameNetwork


@settings(max_examples=15)
@given(
    st.lists(st.integers(1, 48_000), min_size=1, max_size=12),
    st.sampled_from(["default", ROOT / "tests/fixtures/frame-network-v1.safetensors"]),
)
def test_numpy_in_a_ragged_batch_agrees_with_pytorch_alone(female_samples, lengths, name):
    windows = [next(iter_windows([female_samples[-length:]])) for length in lengths]
    for file in filter(None, high_voices.split(load_model(name).file)):
        network = FrameNetwork.from_file(file)
        for window, logits in zip(windows, Network(file).predict(windows), strict=True):
            with torch.no_grad():
                expected = network(torch.tensor(own_inputs(window, network.levelling))[None])[0]
            np.testing.assert_allclose(logits, expected.numpy(), atol=2e-3)


def test_the_second_network_has_a_say_only_in_what_kind_a_high_voice_is(female_samples, male_samples):
    model = load_model()
    main, second = map(Network, high_voices.split(model.file))
    windows = [next(iter_windows([samples])) for samples in (female_samples, male_samples, np.zeros(9000, "f4"))]
    (high, *others), (own, *unchanged) = model.predict(windows), main.predict(windows)
    for logits, expected in zip(others, unchanged, strict=True):
        np.testing.assert_array_equal(logits[:, :-1], expected)
        assert logits[:, -1].max() < -3
    (heard,) = second.predict(windows[:1])
    expected = np.column_stack([own[:, :4], 0.25 * own[:, 4] + 0.75 * heard[:, 4], heard[:, 5]])
    np.testing.assert_allclose(high, expected, atol=1e-4)

    logits = Network(high_voices.only_for_children(model.file)).predict(windows)[0]
    np.testing.assert_allclose(logits, np.column_stack([own, heard[:, 5]]), atol=1e-4)


def test_the_second_network_has_half_the_say_in_a_voice_over_hum(male_samples):
    model = load_model()
    main, second = map(Network, high_voices.split(model.file))
    hum = 2 * male_samples.std() * np.sin(np.arange(len(male_samples), dtype="f4") * (2 * np.pi * 100 / 16_000))
    windows = [next(iter_windows([male_samples + hum]))]
    (logits,), (own,), (heard,) = (one.predict(windows) for one in (model, main, second))
    np.testing.assert_allclose(logits, np.column_stack([(own + heard[:, :5]) / 2, heard[:, 5]]), atol=1e-4)


def test_a_file_is_whole_again_after_it_is_split_and_joined():
    file = load_model().file
    joined = high_voices.join(*high_voices.split(file), share=0.75)
    settings = joined.settings | {"calibration": file.settings["calibration"]}
    assert replace(joined, settings=settings).version == file.version


def test_a_second_network_with_an_impossible_share_is_refused_on_loading(tmp_path):
    high_voices.join(*high_voices.split(load_model().file), share=2).save(tmp_path / "odd")
    with pytest.raises(ModelError, match="share from 0 to 1"):
        load_model(tmp_path / "odd")
