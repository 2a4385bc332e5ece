"""Tell a voice that leaks in, from another microphone or the next room, from those that are being recorded."""

import numpy as np

from voxtally.analysis.runs import run_lengths, run_starts

_BELOW_SPEECH_DB = 30.0  # Training scenes draw the line here too. A quiet caller is up to 25 dB below the host.
_ABOVE_NOISE_DB = 20.0  # A voice that rises further out of its background is merely recorded at a low level.
_SECOND_FRAMES = 25
_REACH_SECONDS = 20


def find_crosstalk(heard: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Which frames are in a run of speech that barely rises out of the noise, with far louder speech nearby.

    A model cannot know this, since it judges each few seconds against their own level.
    """
    starts = run_starts(heard)
    if len(starts) < 3:
        return np.zeros_like(heard)
    lengths = run_lengths(starts, len(heard))
    means = 10 * np.log10(np.add.reduceat(10 ** (level / 10.0), starts, dtype=float) / lengths)
    is_in_noise = means < np.minimum.reduceat(level, starts) + _ABOVE_NOISE_DB
    speech = np.where(heard[starts] & (lengths >= _SECOND_FRAMES), means, -np.inf)
    is_faint = heard[starts] & is_in_noise & (means < speech.max() - _BELOW_SPEECH_DB)
    reach, ends = _REACH_SECONDS * _SECOND_FRAMES, starts + lengths
    for run in np.flatnonzero(is_faint):
        nearby = slice(np.searchsorted(ends, starts[run] - reach), np.searchsorted(starts, ends[run] + reach))
        is_faint[run] = means[run] < speech[nearby].max() - _BELOW_SPEECH_DB
    return np.repeat(is_faint, lengths)
