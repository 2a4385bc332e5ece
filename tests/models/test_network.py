from dataclasses import replace

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from voxtally import load_model
from voxtally.analysis.windows import iter_windows
from voxtally.models import child_network
from voxtally.models.network import Network, own_inputs
from voxtally.training.frame.network import FrameNetwork


@settings(max_examples=15)
@given(
    st.lists(st.integers(1, 48_000), min_size=1, max_size=12),
    st.sampled_from(["default", ROOT / "tests/fixtures/frame-network-v1.safetensors"]),
)
def test_numpy_in_a_ragged_batch_agrees_with_pytorch_alone(female_samples, lengths, name):
    windows = [next(iter_windows([female_samples[-length:]])) for length in lengths]
    for file in filter(None, child_network.split(load_model(name).file)):
        network = FrameNetwork.from_file(file)
        for window, logits in zip(windows, Network(file).predict(windows), strict=True):
            with torch.no_grad():
                expected = network(torch.tensor(own_inputs(window, network.levelling))[None])[0]
            np.testing.assert_allclose(logits, expected.numpy(), atol=2e-3)


def test_the_child_network_adds_its_output_and_changes_no_other(female_samples, male_samples):
    model = load_model()
    main, child = map(Network, child_network.split(model.file))
    windows = [next(iter_windows([samples])) for samples in (male_samples, female_samples, np.zeros(9000, "f4"))]
    logits = model.predict(windows)
    for whole, own in zip(logits, main.predict(windows), strict=True):
        np.testing.assert_array_equal(whole[:, :-1], own)
    np.testing.assert_allclose(logits[1][:, -1], child.predict(windows[1:2])[0][:, -1], atol=1e-4)
    assert logits[0][:, -1].mean() < -3 and logits[2][:, -1].max() < -3


def test_a_file_is_whole_again_after_it_is_split_and_joined():
    file = load_model().file
    joined = child_network.join(*child_network.split(file))
    assert (
        replace(joined, settings=joined.settings | {"calibration": file.settings["calibration"]}).version
        == file.version
    )
