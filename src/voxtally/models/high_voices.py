"""A second network for high voices, which rides in a frame network's file. It adds the output `child`.

It tells high voices apart better than the main network does, and deep ones worse, so it hears only the high ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxtally.features.frontend import MEL_BANDS, PITCH_CANDIDATES_HZ
from voxtally.models.base import Model, Window
from voxtally.models.declarations import Classes
from voxtally.models.file import ModelFile

_SETTINGS, _PREFIX = "high_voices", "high_voices."
_NO_CHILD = -6.0  # Log odds, about those of a man's voice.
_FEWEST_STEPS = 5
_LOWEST_HZ = 200  # A third of held-out women speak lower, and no child that the second network recognises.


def join(main: ModelFile, second: ModelFile, share: float) -> ModelFile:
    """`share` is the second network's say in a high voice's `female`. `child` is not calibrated yet."""
    own = main.settings
    classes = own["classes"] | {"voices": [*own["classes"]["voices"], "child"]}
    calibration = own["calibration"] | {"child": {}}
    return replace(
        main,
        settings=own | {"classes": classes, "calibration": calibration, _SETTINGS: second.settings | {"share": share}},
        weights=main.weights | {_PREFIX + name: array for name, array in second.weights.items()},
        provenance=main.provenance | {_SETTINGS: second.provenance},
    )


def split(file: ModelFile) -> tuple[ModelFile, ModelFile | None]:
    """The main network, and the second one if there is any."""
    if _SETTINGS not in file.settings:
        return file, None
    settings, weights = dict(file.settings), dict(file.weights)
    settings["classes"] = settings["classes"] | {"voices": settings["classes"]["voices"][:-1]}
    own = {name.removeprefix(_PREFIX): weights.pop(name) for name in file.weights if name.startswith(_PREFIX)}
    second = replace(file, settings=settings.pop(_SETTINGS), weights=own)
    if not 0 <= second.settings["share"] <= 1 or "child" not in second.settings["classes"]["voices"]:
        raise ValueError("its second network must know children, and have a share from 0 to 1")
    return replace(file, settings=settings, weights=weights), second


def only_for_children(file: ModelFile) -> ModelFile:
    """With `female` left to the main network."""
    if _SETTINGS not in file.settings:
        return file
    return replace(file, settings=file.settings | {_SETTINGS: file.settings[_SETTINGS] | {"share": 0.0}})


def reconsider(
    second: Model, classes: Classes, windows: Sequence[Window], logits: list[np.ndarray]
) -> list[np.ndarray]:
    """The main network's logits, with a column for `child`. The second network has a say where a voice is high."""
    whole = [np.concatenate([one, np.full((len(one), 1), _NO_CHILD, np.float32)], axis=1) for one in logits]
    chosen = [index for index, window in enumerate(windows) if _has_high_voice(window, classes, logits[index])]
    female, position, share = classes.position["female"], second.classes.position, second.file.settings["share"]
    for index, heard in zip(chosen, second.predict([windows[index] for index in chosen]), strict=True):
        whole[index][:, female] += share * (heard[:, position["female"]] - logits[index][:, female])
        whole[index][:, -1] = heard[:, position["child"]]
    return whole


def _has_high_voice(window: Window, classes: Classes, logits: np.ndarray) -> bool:
    """Whether most of the voice is high, or most of what sounds female, since a child may answer a man."""
    sound, position = logits[:, : len(classes.sounds)].argmax(axis=1), classes.position
    is_voice = (sound == position["speech"]) | (sound == position["song"])
    is_high = PITCH_CANDIDATES_HZ[window.features[::2, MEL_BANDS:].argmax(axis=1)] >= _LOWEST_HZ
    groups = is_high[is_voice], is_high[is_voice & (logits[:, position["female"]] > 0)]
    return any(2 * np.count_nonzero(steps) >= len(steps) >= _FEWEST_STEPS for steps in groups)
