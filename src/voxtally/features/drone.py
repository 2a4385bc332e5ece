"""Loud rumble or hum passes for the pitch of a deep voice. This measures it, so that it can be taken out."""

import numpy as np

_DRONE_BANDS, _FORMANT_BANDS = slice(12), slice(12, 48)  # Of the mel bands. They meet at about 500 Hz.
_FAINTEST_DRONE = 2.0  # Its loudest band, against the formants.
_BLOCK_FRAMES = 10
_DEEPEST_DIP = 0.15  # Of its power. What dips further is a bass line.


def drone_salience(mel: np.ndarray, salience: np.ndarray) -> np.ndarray:
    """What a drone adds to the salience of every frame, for windows shaped (..., frames, features).

    It is measured in the pauses: the fifth of the frames whose formants are faintest. A held note has none.
    """
    formants, low, frames = mel[..., _FORMANT_BANDS], mel[..., _DRONE_BANDS], mel.shape[-2]
    power = np.einsum("...b,...b->...", formants, formants)[..., None, :] / formants.shape[-1]
    mean_power = power.sum(axis=-1, keepdims=True) / frames
    pauses = (power <= np.sort(power)[..., frames // 5, None]).astype(np.float32)
    pauses /= pauses.sum(axis=-1, keepdims=True)
    excess = 1 - _FAINTEST_DRONE * np.sqrt(mean_power) / ((pauses @ low).max(axis=-1, keepdims=True) + 1e-10)
    if excess.max() <= 0:  # As in most windows.
        return np.zeros_like(salience[..., :1, :])

    has_pauses = (pauses * power).sum(axis=-1, keepdims=True) < mean_power / 2
    starts = np.arange(0, max(frames - _BLOCK_FRAMES + 1, 1), _BLOCK_FRAMES)
    blocks = np.sort(np.add.reduceat(np.square(low).sum(axis=-1), starts, axis=-1))[..., None, :]
    is_steady = blocks[..., :1] >= _DEEPEST_DIP * blocks[..., len(starts) // 2, None]
    return np.asarray((has_pauses & is_steady) * excess.clip(0) * (pauses @ salience))
