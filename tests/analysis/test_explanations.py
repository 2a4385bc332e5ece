import copy
from dataclasses import replace

import numpy as np
import pytest
from support import FEMALE_CLIP, MALE_CLIP, RATE

import voxtally
from voxtally.models.declarations import sigmoid


@pytest.mark.parametrize("model", ["default", "tree"])
def test_the_evidence_adds_up_to_the_verdict_of_classify(model):
    explanation = voxtally.explain(MALE_CLIP, model=model, start=0.2)
    assert explanation.verdict == voxtally.classify(MALE_CLIP, model=model, start=0.2)
    stretches = explanation.stretches()
    assert (stretches[0].start, stretches[-1].end) == pytest.approx((0.2, 0.2 + explanation.verdict.duration))
    seconds = [stretch.voice_seconds for stretch in stretches]
    mean = np.average([stretch.evidence or 0 for stretch in stretches], weights=seconds)
    probability = sigmoid(explanation.model.calibration["female"](mean, sum(seconds)))
    assert probability == pytest.approx(explanation.verdict.female_probability, abs=1e-3)


def test_a_trees_path_uses_the_clips_features_and_ends_in_its_verdict():
    explanation = voxtally.explain(FEMALE_CLIP, model="tree")
    features, (path,) = voxtally.acoustic_features(FEMALE_CLIP, resample=True), explanation.paths
    assert [question.value for question in path.questions] == [features[one.feature] for one in path.questions]
    assert path.questions[-1].female_share == pytest.approx(explanation.verdict.female_probability, abs=0.01)
    assert f"is {1000 * path.questions[0].value:.1f} Hz" in str(path.questions[0])


def test_a_long_clip_has_a_path_for_each_part_or_the_reason_why_not(female_samples):
    samples = np.concatenate([np.resize(female_samples, 15 * RATE), np.zeros(15 * RATE)])
    spoken, silent = voxtally.explain(samples, sample_rate=RATE, model="tree").paths
    assert spoken.questions and (silent.start, silent.end) == (15, 30) and "silent" in silent.reason


@pytest.mark.parametrize("length", [0, 1, RATE])
def test_without_speech_there_is_nothing_to_explain(length):
    explanation = voxtally.explain(np.zeros(length), sample_rate=RATE, model="tree")
    assert (explanation.summary, explanation.paths) == ("no speech was found", ())


def test_speech_that_only_the_lenient_pass_finds_is_explained_too(male_samples):
    deaf_at_first = copy.copy(voxtally.load_model())
    deaf_at_first.costs = replace(deaf_at_first.costs, activity_bias=-10, lenient_bias=10)
    explanation = voxtally.explain(male_samples, sample_rate=16_000, model=deaf_at_first)
    assert explanation.verdict.label == "unsure"  # It might as well have been a snore.
    assert 0.35 < explanation.verdict.female_probability < 0.5
    assert explanation.frames.female_logit @ explanation.weight < 0
