"""Name unfinished work after all that went into it, so that only the same job resumes it."""

import hashlib
from collections.abc import Iterable

import numpy as np


def job_key(description: object, arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256(repr(description).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array))
    return digest.hexdigest()[:16]
