import pytest
from labelled import write_table

import voxtally
from voxtally.training.utterance import compare

SMALL = voxtally.UtteranceSettings(width=4, epochs=1, clip_seconds=0.3)


def test_a_comparison_covers_both_feature_sets_and_resumes(corpus, tmp_path, monkeypatch):
    choices = {"architectures": ("cnn", "knn"), "seeds": (0, 1), "settings": SMALL, "checkpoints": tmp_path, "jobs": 1}
    first = voxtally.compare_networks(corpus, **choices)
    assert [(one.architecture, one.f0) for one in first] == [
        ("cnn", False),
        ("cnn", True),
        ("knn", False),
        ("knn", True),
    ]
    assert first[-1].accuracies == (1, 1)
    monkeypatch.delattr(compare, "fit_utterance_model")
    assert voxtally.compare_networks(corpus, **choices) == first


def test_too_few_speakers_are_refused(corpus, tmp_path):
    with pytest.raises(voxtally.FormatError, match="3 speakers of each class"):
        voxtally.compare_networks(write_table(corpus, tmp_path, lambda lines: lines[:12]), jobs=1)
