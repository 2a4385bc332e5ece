"""The lowest bins of a DFT of any length, without the cost of the others."""

import numpy as np


def lowest_bins(samples: np.ndarray, count: int) -> np.ndarray:
    """Equal to `np.fft.fft(samples)[:count]`, and much faster where the length has a large prime factor.

    The samples are dealt into interleaved strands, each short enough for a chirp-z transform in the cache.
    """
    length, size = len(samples), 1 << (3 * count).bit_length()
    steps = size - count + 1
    strands = np.pad(samples, (0, -length % steps)).reshape(steps, -1).T
    # Angles are reduced as integers, so they lose no precision.
    chirp = np.exp(-1j * np.pi / length * (len(strands) * np.arange(steps, dtype=np.int64) ** 2 % (2 * length)))
    kernel = np.fft.fft(np.concatenate([chirp[:count], chirp[:0:-1]]).conj())
    work = np.zeros((len(strands), size), complex)
    np.multiply(strands, chirp, out=work[:, :steps])
    np.fft.fft(work, out=work)
    work *= kernel
    np.fft.ifft(work, out=work)
    delay = np.exp(-2j * np.pi / length * np.arange(count))
    total = np.zeros(count, complex)
    for strand in work[::-1, :count]:
        total = total * delay + strand
    return total * chirp[:count]
