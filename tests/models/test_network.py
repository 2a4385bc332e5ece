import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from voxtally import load_model
from voxtally.analysis.windows import iter_windows
from voxtally.models.network import own_inputs
from voxtally.training.frame.network import FrameNetwork


@settings(max_examples=15)
@given(
    st.lists(st.integers(1, 48_000), min_size=1, max_size=12),
    st.sampled_from(["default", ROOT / "tests/fixtures/frame-network-v1.safetensors"]),
)
def test_numpy_in_a_ragged_batch_agrees_with_pytorch_alone(female_samples, lengths, name):
    model = load_model(name)
    network = FrameNetwork.from_file(model.file)
    windows = [next(iter_windows([female_samples[-length:]])) for length in lengths]
    for window, logits in zip(windows, model.predict(windows), strict=True):
        with torch.no_grad():
            expected = network(torch.tensor(own_inputs(window, network.levelling))[None])[0]
        np.testing.assert_allclose(logits, expected.numpy(), atol=2e-3)
