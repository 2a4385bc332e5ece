"""Fit the numbers that turn a model's output into honest odds, on speakers that it was not trained on."""

from dataclasses import asdict, replace
from typing import TypeVar

import numpy as np

from voxtally.analysis.pipeline import Pipeline
from voxtally.evaluation.predictions import StageProgress, predict
from voxtally.models.base import Model
from voxtally.training.preparation import Prepared

_Model = TypeVar("_Model", bound=Model)
_SCALES = np.geomspace(0.05, 5, 200)
_SUREST = 1e-4  # Probabilities are rounded to this.


def balanced_log_loss(logits: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """Over the last axis, with the classes weighted equally.

    The targets are Platt's, short of 0 and 1, so that a few clips that are all right do not prove certainty.
    """
    losses = []
    for margins in (logits[..., is_positive], -logits[..., ~is_positive]):
        doubt = 1 / (margins.shape[-1] + 2)
        losses.append((np.logaddexp(0, -margins) + doubt * margins).mean(axis=-1))
    return np.mean(losses, axis=0)


def calibrate_on_validation(model: _Model, data: Prepared, progress: StageProgress) -> _Model:
    """The model with its odds of `female` scaled to fit the validation clips. No forced choice changes."""
    rows = data.rows_of("validation")
    examples, is_female = [data.examples[row] for row in rows], data.is_female[rows]
    probabilities = predict(examples, Pipeline(model), data.reading.jobs, progress).probabilities
    heard = ~np.isnan(probabilities)
    if len(set(is_female[heard].tolist())) < 2:
        data.note("The probabilities are not calibrated, since that needs held-out speakers of both classes.")
        return model
    given = probabilities[heard].clip(_SUREST, 1 - _SUREST)
    factor = float(
        _SCALES[balanced_log_loss(_SCALES[:, None] * np.log(given / (1 - given)), is_female[heard]).argmin()]
    )
    old = model.calibration["female"]
    new = replace(old, scale=round(old.scale * factor, 4), bias=round(old.bias * factor, 4))
    calibration = model.file.settings["calibration"] | {"female": asdict(new)}
    return type(model)(replace(model.file, settings=model.file.settings | {"calibration": calibration}))
