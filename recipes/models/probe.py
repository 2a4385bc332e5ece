"""Fit the probe of `accurate`: a linear readout of Whisper's states, as their mean over a clip.

The head is trained step by step, and learns its speakers by heart. The probe cannot, so their errors differ. With real
voices alone it would go by pitch, so changed ones weigh as much.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from probe_clips import Clip
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from voxtally.models.file import ModelFile
from voxtally.models.pretrained import files
from voxtally.models.pretrained.whisper import Encoder

# scikit-learn's C for each row, as chosen on held-out voices, both real and changed.
_FREEDOM = {"female": 0.015, "child": 0.1, "song": 0.003}
_WEIGHT_OF_AN_ANSWER = 5000


def with_probe(head: ModelFile, clips: Iterable[Clip]) -> ModelFile:
    encoder = Encoder(files.locate(files.WHISPER), **head.settings["encoder"])
    heard = [
        (encoder(clip.samples)[clip.has_voice].mean(axis=0), clip.answers, clip.speaker, clip.is_real)
        for clip in tqdm(clips, mininterval=30)
    ]
    rows = np.array([_fit(heard, question) for question in _FREEDOM], np.float32)
    return replace(head, weights=head.weights | {"probe.weight": rows[:, :-1], "probe.bias": rows[:, -1]})


def _fit(heard: Sequence[tuple], question: str) -> list[float]:
    """The weights, and then the bias, that give the log odds of a yes."""
    known = [(mean, answers[question], *rest) for mean, answers, *rest in heard if question in answers]
    means, is_yes, speakers, is_real = map(np.array, zip(*known, strict=True))
    clips = Counter(speakers[is_real])
    weights = np.array([clips[speaker] ** -0.5 if real else 1 for speaker, real in zip(speakers, is_real, strict=True)])
    for answer in (is_yes, ~is_yes):
        groups = [group for group in (answer & is_real, answer & ~is_real) if group.any()]
        for group in groups:
            weights[group] *= _WEIGHT_OF_AN_ANSWER / len(groups) / weights[group].sum()
    centre, spread = means.mean(axis=0), means.std(axis=0) + 1e-3
    model = LogisticRegression(C=_FREEDOM[question], max_iter=500).fit((means - centre) / spread, is_yes, weights)
    return [*model.coef_[0] / spread, model.intercept_[0] - model.coef_[0] @ (centre / spread)]
