"""Standard normal numbers in bulk, in memory that the caller holds."""

import numpy as np

from bayes_xl.engines import variates


def fill_normals(key: int, out: np.ndarray) -> None:
    """Fill a vector of any length from the stream of `key`."""
    half = len(out) // 2
    variates.normals(key, out[:half], out[half : 2 * half])
    if len(out) % 2:
        variates.normals(key ^ 1, out[-1:], np.empty(1))
