"""A second network for high voices, which rides in a frame network's file. It adds the output `child`.

It tells high voices apart better than the main network does, and deep ones worse, so it hears only the high ones.
Unlike the main one it was trained on rumble and hum, so it also hears any voice over those.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxtally.features.drone import drone_salience
from voxtally.features.frontend import MEL_BANDS, PITCH_CANDIDATES_HZ
from voxtally.models.base import Model, Window
from voxtally.models.declarations import Classes
from voxtally.models.file import ModelFile

_SETTINGS, _PREFIX = "high_voices", "high_voices."
_NO_CHILD = -6.0  # Log odds, about those of a man's voice.
_FEWEST_STEPS = 5
_SHARE_OVER_DRONE = 0.5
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
    """The main network's logits, with a column for `child`, and with the second network's say where it has one."""
    whole = [np.concatenate([one, np.full((len(one), 1), _NO_CHILD, np.float32)], axis=1) for one in logits]
    shares = (_shares(*pair, classes, second.file.settings["share"]) for pair in zip(windows, logits, strict=True))
    chosen = {index: one for index, one in enumerate(shares) if one.any()}
    for index, heard in zip(chosen, second.predict([windows[index] for index in chosen]), strict=True):
        whole[index] += chosen[index] * (classes.adopt(second.classes, heard) - whole[index])
    return whole


def _shares(window: Window, logits: np.ndarray, classes: Classes, share: float) -> np.ndarray:
    """The second network's say in each output."""
    shares, position = np.zeros(len(classes), np.float32), classes.position
    sound = logits[:, : len(classes.sounds)].argmax(axis=1)
    is_voice = (sound == position["speech"]) | (sound == position["song"])
    if np.count_nonzero(is_voice) < _FEWEST_STEPS:
        return shares
    mel, salience = window.features[:, :MEL_BANDS], window.features[:, MEL_BANDS:]
    drone = drone_salience(mel, salience)
    is_high = PITCH_CANDIDATES_HZ[(salience[::2] - drone).argmax(axis=1)] >= _LOWEST_HZ
    # Most of the voice may be high, or most of what sounds female, since a child may answer a man.
    groups = is_high[is_voice], is_high[is_voice & (logits[:, position["female"]] > 0)]
    if drone.any():
        shares[:-1], shares[-1] = min(share, _SHARE_OVER_DRONE), 1
    if any(2 * np.count_nonzero(steps) >= len(steps) >= _FEWEST_STEPS for steps in groups):
        shares[position["female"]], shares[-1] = share, 1
    return shares
