"""The kernels that map normal vectors to latent parameters, for eight sets of hyperparameters at once.

Vectors are shaped (batches, repeats, latent parameters, lanes). A batch has one factor for each lane, which
serves all of its repeats. The draws are in the order of batch, lane and repeat.
"""

from typing import Any

import numpy as np

from bayes_xl.engines.jit import call, kernel

Array = np.ndarray

LANES = 8


@kernel
def unwhiten(
    addresses: Any, table: Array, coefficients: Array, factor: Array, vectors: Array, log_volumes: Array
) -> None:
    """Turn each vector z into its distance from the origin, in place, and find each map's log volume."""
    size = vectors.shape[2]
    shift = factor[len(factor) - 1 - size : len(factor) - 1]
    for batch in range(len(vectors)):
        call(addresses[0], coefficients[batch], factor, table)
        call(addresses[1], factor, shift, table)
        for repeat in range(vectors.shape[1]):
            z = vectors[batch, repeat]
            for i in range(size):
                for lane in range(LANES):
                    z[i, lane] += shift[i, lane]
            call(addresses[2], factor, z, table)
        for lane in range(LANES):
            log_volumes[batch, lane] = factor[len(factor) - 1, lane]


@kernel
def write_points(vectors: Array, origin: Array, sources: Array, points: Array) -> None:
    """Write vectors without repeats as rows of `points`. Each coordinate has a source among the latent."""
    for batch in range(len(vectors)):
        z, own = vectors[batch, 0], points[LANES * batch : LANES * (batch + 1)]
        for place in range(len(sources)):
            i = sources[place]
            for lane in range(LANES):
                own[lane, place] = origin[i] + z[i, lane]


@kernel
def write_table(vectors: Array, origin: Array, rows: Array, first: int, count: int, table: Array) -> None:
    """Write `count` draws of each latent parameter into its row of `table`, from the column `first` on."""
    repeats = vectors.shape[1]
    for i in range(len(origin)):
        row, done = table[rows[i], first : first + count], 0
        for batch in range(len(vectors)):
            if done + LANES * repeats <= count:
                for repeat in range(repeats):
                    for lane in range(LANES):
                        row[np.uintp(done + lane * repeats + repeat)] = (
                            origin[i] + vectors[batch, repeat, i, lane]
                        )
            else:
                for at in range(count - done):
                    row[done + at] = origin[i] + vectors[batch, at % repeats, i, at // repeats]
            done += LANES * repeats
