import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from voxtally import load_model
from voxtally.analysis.windows import iter_windows
from voxtally.features.frontend import network_input
from voxtally.training.frame.network import FrameNetwork


@settings(max_examples=15)
@given(st.lists(st.integers(1, 48_000), min_size=1, max_size=12))
def test_numpy_in_a_ragged_batch_agrees_with_pytorch_alone(female_samples, lengths):
    model = load_model()
    network = FrameNetwork.from_file(model.file)
    windows = [next(iter_windows([female_samples[-length:]])) for length in lengths]
    for window, logits in zip(windows, model.predict(windows), strict=True):
        with torch.no_grad():
            expected = network(torch.tensor(network_input(window.features))[None])[0]
        np.testing.assert_allclose(logits, expected.numpy(), atol=2e-3)
