import numpy as np
import pytest
import torch

from voxtally.errors import ModelError
from voxtally.models.utterance import UtteranceModel
from voxtally.training.utterance.models import fit_utterance_model
from voxtally.training.utterance.networks import UtteranceNetwork
from voxtally.training.utterance.settings import ARCHITECTURES, UtteranceSettings

FEMALE, HELD = np.arange(48) % 2 == 0, np.arange(48) >= 36
# Only F0 tells the classes apart.
CLIPS = list(
    np.random.default_rng(0).normal(size=(48, 12, 39)).astype("f4")
    + 9 * FEMALE[:, None, None] * np.eye(39, dtype="f4")[38]
)
CLIPS = [clip * np.float32(np.arange(39) >= 36) for clip in CLIPS]


def fit(architecture, **choices):
    settings = UtteranceSettings(architecture, width=8, epochs=2, epoch_clips=120, learning_rate=0.02, **choices)
    return UtteranceModel(fit_utterance_model(CLIPS, FEMALE, HELD, settings))


def accuracy(model):
    return np.mean((np.concatenate(model.judge_inputs(CLIPS)) > 0)[HELD] == FEMALE[HELD])


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_learns(architecture):
    assert accuracy(fit(architecture)) > 0.9


def test_without_f0_its_column_is_not_seen():
    model, changed = fit("cnn", f0=False), CLIPS[0] + 5 * np.eye(39, dtype="f4")[38]
    assert model.judge_inputs([CLIPS[0]]) == model.judge_inputs([changed])


def run_away_on(monkeypatch, is_wild):
    forward, calls = UtteranceNetwork.forward, iter(range(10_000))

    def wild_forward(self, inputs, real):
        return forward(self, inputs * (1e30 if self.training and is_wild(next(calls)) else 1), real)

    monkeypatch.setattr(UtteranceNetwork, "forward", wild_forward)


def test_one_batch_that_runs_away_does_not_spoil_the_model(monkeypatch):
    run_away_on(monkeypatch, lambda call: call == 3)
    assert accuracy(fit("sgru")) > 0.9


def test_training_that_keeps_running_away_is_an_error(monkeypatch):
    run_away_on(monkeypatch, lambda call: True)
    with pytest.raises(ModelError, match="sligru"):
        fit("sgru", batch_size=2)


def test_the_callers_random_numbers_are_left_alone():
    before = torch.get_rng_state()
    fit("cnn")
    assert torch.equal(before, torch.get_rng_state())
