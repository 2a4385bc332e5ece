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
    power = np.square(mel[..., None, :, _FORMANT_BANDS]).mean(axis=-1)
    frames, mean_power = power.shape[-1], power.mean(axis=-1, keepdims=True)
    pauses = (power <= np.sort(power)[..., frames // 5, None]).astype(np.float32)
    pauses /= pauses.sum(axis=-1, keepdims=True)
    has_pauses = (pauses * power).sum(axis=-1, keepdims=True) < mean_power / 2

    low, starts = mel[..., _DRONE_BANDS], np.arange(0, max(frames - _BLOCK_FRAMES + 1, 1), _BLOCK_FRAMES)
    blocks = np.sort(np.add.reduceat(np.square(low).sum(axis=-1), starts, axis=-1))[..., None, :]
    is_steady = blocks[..., :1] >= _DEEPEST_DIP * blocks[..., len(starts) // 2, None]

    excess = 1 - _FAINTEST_DRONE * np.sqrt(mean_power) / ((pauses @ low).max(axis=-1, keepdims=True) + 1e-10)
    return np.asarray((has_pauses & is_steady) * excess.clip(0) * (pauses @ salience))
