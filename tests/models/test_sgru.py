import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from voxtally.models import sgru
from voxtally.models.encoders import pad_pieces
from voxtally.training.sgru import SGRULayer

# The paper's equations worked by hand, for one forward layer with these three frames' statistics and a gain of 0.1.
INPUTS = np.array([[1, 0], [0, 2], [-1, 1]], float)
INPUT_MATRIX = np.vstack([[[0.5, -0.5], [1, 0]], [[1, 0.5], [-1, 1]]]).T
RECURRENT_MATRIX = np.vstack([[[0, 1], [1, 0]], [[0.6, -0.8], [0.8, 0.6]]]).T
STATES = [[0.032859194, 0], [0.062659544, 0.047702182], [0.030969374, 0.100101988]]


def in_numpy(layer):
    weights = {f"layer.{name}": value.numpy() for name, value in layer.state_dict().items()}
    return sgru.SGRULayer.from_weights(weights, "layer", layer.stabilised)


def plain_loop(layer, inputs):
    """The equations as printed, left to autograd."""
    drive = layer.norm((inputs @ layer.weight).flatten(0, 1)).view(*inputs.shape[:2], -1)

    def run(steps):
        states = [steps.new_zeros(steps.shape[1], len(layer.recurrent))]
        for step in steps:
            recurrent = states[-1] @ layer.recurrent
            if layer.stabilised:
                recurrent = torch.layer_norm(recurrent, recurrent.shape[-1:], eps=1e-5)
            gate, candidate = (step + recurrent).chunk(2, dim=-1)
            states.append(gate.sigmoid() * states[-1] + (1 - gate.sigmoid()) * candidate.relu())
        return torch.stack(states[1:])

    return torch.cat([run(drive), run(drive.flip(0)).flip(0)], dim=-1)


def test_the_worked_example_comes_out_in_pytorch():
    layer = SGRULayer(2, 2).double()
    layer.weight.data, layer.recurrent.data = torch.tensor(INPUT_MATRIX), torch.tensor(RECURRENT_MATRIX)
    states = layer(torch.tensor(INPUTS)[:, None])
    np.testing.assert_allclose(states[:, 0, :2].detach(), STATES, atol=1e-8)


def test_the_worked_example_comes_out_in_numpy():
    projected = INPUTS @ INPUT_MATRIX
    norm = {
        "weight": np.full(4, 0.1),
        "bias": np.zeros(4),
        "running_mean": projected.mean(0),
        "running_var": projected.var(0),
    }
    weights = {"a.weight": INPUT_MATRIX, "a.recurrent": RECURRENT_MATRIX} | {f"a.norm.{key}": norm[key] for key in norm}
    states = sgru.SGRULayer.from_weights(weights, "a")(INPUTS[:, None], np.zeros((3, 1), bool))
    np.testing.assert_allclose(states[:, 0, :2], STATES, atol=1e-9)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=5), st.booleans())
def test_numpy_and_pytorch_agree_and_ignore_padding(lengths, stabilised):
    torch.manual_seed(sum(lengths))
    layer = SGRULayer(5, 8, dropout=0.2, gain=1, stabilised=stabilised).eval()
    for value in (layer.norm.bias.data, layer.norm.running_mean, layer.norm.running_var):
        value.uniform_(0.2, 1)
    pieces = [torch.randn(length, 5).numpy() for length in lengths]
    inputs, padding = pad_pieces(pieces)
    with torch.no_grad():
        batches = in_numpy(layer)(inputs, padding), layer(torch.tensor(inputs), torch.tensor(~padding)).numpy()
        for column, piece in enumerate(pieces):
            alone = plain_loop(layer, torch.tensor(piece)[:, None])[:, 0]
            for batch in batches:
                np.testing.assert_allclose(batch[: len(piece), column], alone, atol=1e-4)


@pytest.mark.parametrize("stabilised", [False, True])
def test_the_written_out_gradient_equals_autograds(stabilised):
    torch.manual_seed(0)
    layer = SGRULayer(3, 4, gain=1, stabilised=stabilised).double()
    inputs, target = torch.randn(9, 2, 3).double().requires_grad_(), torch.randn(9, 2, 8)
    ours, theirs = (
        torch.autograd.grad((states * target).sum(), [inputs, *layer.parameters()])
        for states in (layer(inputs), plain_loop(layer, inputs))
    )
    torch.testing.assert_close(ours, theirs)


def test_padding_is_left_out_of_the_batch_statistics():
    layer, inputs = SGRULayer(3, 4), torch.randn(6, 1, 3, generator=torch.Generator().manual_seed(0))
    padded = layer(torch.cat([inputs, torch.full((4, 1, 3), 9.0)]), torch.arange(10)[:, None] < 6)
    torch.testing.assert_close(padded[:6], layer(inputs))


def test_only_the_stabilised_cell_stays_bounded():
    torch.manual_seed(0)
    inputs, peaks = torch.randn(600, 1, 5).numpy(), {}
    for stabilised in (False, True):
        layer = SGRULayer(5, 64, stabilised=stabilised)
        layer.recurrent.data *= 3
        with np.errstate(all="ignore"):
            peaks[stabilised] = np.nanmax(in_numpy(layer)(inputs, np.zeros((600, 1), bool)))
    assert peaks[True] < 10 < 1e6 < peaks[False]
