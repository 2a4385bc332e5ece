import dataclasses
import tracemalloc

import numpy as np
import pytest
from corpora import conversation
from support import RATE

import voxtally
from voxtally.analysis.pipeline import Pipeline


class Contrary(voxtally.Model):
    """Takes a second look at the voices that sound female, and finds the opposite."""

    def __init__(self):
        first_pass = voxtally.load_model()
        super().__init__(dataclasses.replace(first_pass.file, name="contrary"), first_pass)
        self.female, self.steps_seen = self.classes.position["female"], 0

    def choose(self, window):
        flags = window.first_logits[:, self.female] > 0
        return [slice(*run) for run in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)]

    def predict(self, windows):
        self.steps_seen += sum(window.steps for window in windows)
        outputs = [window.first_logits.copy() for window in windows]
        for window, output in zip(windows, outputs, strict=True):
            assert len(window.samples) == window.steps * 640
            output[:, self.female] *= -1
        return outputs


def test_a_second_model_judges_only_the_stretches_that_it_chooses(female_samples, male_samples):
    samples, contrary = conversation(female_samples, male_samples, female_samples), Contrary()
    first, second = (voxtally.frames(samples, sample_rate=RATE, model=model) for model in (None, contrary))
    assert contrary.steps_seen == np.count_nonzero(first.female_logit > 0) < len(first)
    assert second.female_logit == pytest.approx(-np.abs(first.female_logit))
    assert voxtally.segment(samples, sample_rate=RATE, model=contrary).female_share == 0


def test_a_second_look_needs_no_more_memory_for_more_audio(female_samples):
    def peak(minutes):
        blocks = (np.resize(female_samples, RATE * 10) for _ in range(6 * minutes))
        tracemalloc.start()
        assert sum(map(len, Pipeline(Contrary()).frames(blocks))) == minutes * 1500
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(21) < 1.2 * peak(7)


def test_a_model_names_its_outputs_in_any_order_and_may_add_sounds(female_samples):
    file = voxtally.load_model().file
    sounds, count = file.settings["classes"]["sounds"], len(file.weights["head.bias"])
    rows = [*reversed(range(len(sounds))), 0, *range(len(sounds), count)]
    head = {name: file.weights[name][rows] for name in ("head.weight", "head.bias")}
    head["head.bias"][len(sounds)] = -1000
    classes = file.settings["classes"] | {"sounds": [*reversed(sounds), "applause"]}
    changed = dataclasses.replace(file, weights=file.weights | head, settings=file.settings | {"classes": classes})
    usual, other = (
        voxtally.segment(female_samples, sample_rate=RATE, model=model)
        for model in (None, type(voxtally.load_model())(changed))
    )
    assert other.seconds == usual.seconds
