"""A second network that rides in a frame network's file and gives its last output, `child`.

Networks that learnt the label lost accuracy on deep voices, so one of them gives this output and no other.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxtally.features.frontend import MEL_BANDS, PITCH_CANDIDATES_HZ
from voxtally.models.base import Model, Window
from voxtally.models.declarations import Classes
from voxtally.models.file import ModelFile

_SETTINGS, _PREFIX = "child_network", "child."
_NO_CHILD = -6.0  # Log odds, about those of a man's voice.
_FEWEST_STEPS = 5
_LOWEST_HZ = 200  # A third of women speak lower, and no held-out child that the network knows for one.


def join(main: ModelFile, child: ModelFile) -> ModelFile:
    """The label is not calibrated yet."""
    own = main.settings
    classes = own["classes"] | {"voices": [*own["classes"]["voices"], "child"]}
    settings = own | {"classes": classes, "calibration": own["calibration"] | {"child": {}}, _SETTINGS: child.settings}
    weights = main.weights | {_PREFIX + name: array for name, array in child.weights.items()}
    return replace(main, settings=settings, weights=weights, provenance=main.provenance | {_SETTINGS: child.provenance})


def split(file: ModelFile) -> tuple[ModelFile, ModelFile | None]:
    """The main network, and the child network if there is one."""
    if _SETTINGS not in file.settings:
        return file, None
    settings, weights = dict(file.settings), file.weights.items()
    settings["classes"] = settings["classes"] | {"voices": settings["classes"]["voices"][:-1]}
    own = {name.removeprefix(_PREFIX): array for name, array in weights if name.startswith(_PREFIX)}
    child = replace(file, settings=settings.pop(_SETTINGS), weights=own)
    return replace(file, settings=settings, weights={n: a for n, a in weights if not n.startswith(_PREFIX)}), child


def with_child(
    network: Model, classes: Classes, windows: Sequence[Window], logits: list[np.ndarray]
) -> list[np.ndarray]:
    """Each window's logits, with a column added. Only those with a high voice cost a second pass."""
    whole = [np.concatenate([one, np.full((len(one), 1), _NO_CHILD, np.float32)], axis=1) for one in logits]
    chosen = [index for index, window in enumerate(windows) if _has_high_voice(window, classes, logits[index])]
    for index, heard in zip(chosen, network.predict([windows[index] for index in chosen]), strict=True):
        whole[index][:, -1] = heard[:, network.classes.position["child"]]
    return whole


def _has_high_voice(window: Window, classes: Classes, logits: np.ndarray) -> bool:
    sound, position = logits[:, : len(classes.sounds)].argmax(axis=1), classes.position
    is_voice = (sound == position["speech"]) | (sound == position["song"])
    salience = window.features[::2, MEL_BANDS:][is_voice & (logits[:, position["female"]] > 0)]
    is_high = PITCH_CANDIDATES_HZ[salience.argmax(axis=1)] >= _LOWEST_HZ
    return len(is_high) >= _FEWEST_STEPS and 2 * np.count_nonzero(is_high) >= len(is_high)
