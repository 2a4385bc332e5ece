from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier
from support import FEMALE_CLIP, MALE_CLIP, ROOT

import voxtally
from voxtally.models.encoders import Neighbours, PooledNetwork, summarise
from voxtally.training.utterance.networks import UtteranceNetwork

STORED = ROOT / "tests" / "fixtures" / "utterance-v1.safetensors"


@pytest.mark.parametrize("architecture", ["sgru", "sligru", "gru", "lstm", "cnn"])
def test_numpy_in_a_ragged_batch_agrees_with_pytorch_alone(architecture):
    torch.manual_seed(0)
    network = UtteranceNetwork(architecture, 7, width=6).eval()
    pieces = [torch.randn(length, 7) for length in (20, 1, 13)]
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    found = PooledNetwork(architecture, 2, weights)([piece.numpy() for piece in pieces])
    with torch.no_grad():
        logits = torch.cat([network(piece[:, None], torch.ones(len(piece), 1, dtype=bool)) for piece in pieces])
    np.testing.assert_allclose(found, logits[:, 0] - logits[:, 1], atol=1e-5)


def test_the_papers_network_has_the_expected_size():
    assert sum(parameter.numel() for parameter in UtteranceNetwork("sgru", 39).parameters()) == 338_002


def test_neighbours_vote_as_scikit_learns():
    rng = np.random.default_rng(0)
    known, new = list(rng.normal(size=(40, 9, 3))), list(rng.normal(size=(30, 9, 3)))
    female, points = rng.random(40) < 0.5, summarise(known)
    ours = Neighbours(5, {"summaries": points, "summary_deviation": points.std(0), "female": female})(new)
    theirs = KNeighborsClassifier(5).fit(points / points.std(0), female).predict(summarise(new) / points.std(0))
    np.testing.assert_array_equal(ours > 0, theirs)


def test_a_stored_model_still_gives_its_answers():
    female, male = (voxtally.classify(clip, model=STORED).female_probability for clip in (FEMALE_CLIP, MALE_CLIP))
    assert male < 0.5 < female
    assert voxtally.classify(np.zeros(100), sample_rate=16_000, model=STORED).label == "no_speech"


def test_a_state_that_runs_away_is_an_error(tmp_path):
    file = voxtally.load_model(STORED).file
    recurrent = np.hstack([np.zeros((8, 8)), 3 * np.eye(8)]).astype("f4")
    replace(file, weights=file.weights | {"layers.1.recurrent": recurrent}).save(tmp_path / "wild")
    with pytest.raises(voxtally.ModelError, match="overflowed"):
        voxtally.classify(FEMALE_CLIP, model=tmp_path / "wild")
