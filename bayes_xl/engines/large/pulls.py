"""Polynomials that stand in for the gradient on a Hamiltonian path, so that it needs no pass over the rows.

With one grouping, what its normal leaves out of the pull on a standardised effect depends on little but
that effect. Any pull that depends on the position alone keeps a path reversible, and the test at its end
uses the density itself. So the draws stay exact (Neal 2011, section 5.5).
"""

import numpy as np

from bayes_xl.engines.jit import inner, kernel, larger, smaller

Array = np.ndarray

TERMS = 6  # an odd highest power can pull inwards on both sides
# Beyond so many standard deviations the whole pull, the normal's included, stays as it is there. Paths that
# were pulled in harder than the posterior pulls would seldom reach a long tail, and then stick in it.
_REACH = 4.0
_RIDGE = 1e-9


@inner
def kick(polynomials: Array, z: Array, momentum: Array, angle: float) -> None:
    """Add each coordinate's pull over `angle` to its momentum."""
    for i in range(len(z)):
        x, pull = larger(smaller(z[i], _REACH), -_REACH), 0.0
        for power in range(TERMS):
            pull = pull * x + polynomials[TERMS - 1 - power, i]
        momentum[i] += angle * (pull + z[i] - x)


@kernel
def add_up(records: Array, powers: Array, sums: Array) -> None:
    """Add records of z and its pull to the sums of z's powers, of those times the pull, and of its square."""
    for record in records:
        z, pull = record[0], record[1]
        for i in range(len(z)):
            powers[i] = 1.0
            sums[3 * TERMS - 1, i] += pull[i] * pull[i]
        for power in range(2 * TERMS - 1):
            for i in range(len(z)):
                sums[power, i] += powers[i]
            for i in range(len(z) if power < TERMS else 0):
                sums[2 * TERMS - 1 + power, i] += powers[i] * pull[i]
            for i in range(len(z)):
                powers[i] *= z[i]


def fit_polynomials(sums: Array) -> tuple[Array, float]:
    """Fit by least squares. Returns (terms, coordinates), and the total variance that they leave out."""
    moments, products, squares = np.split((sums / sums[0]).T, [2 * TERMS - 1, 3 * TERMS - 1], axis=1)
    matrices = moments[:, np.add.outer(range(TERMS), range(TERMS))] + _RIDGE * np.eye(TERMS)
    if not np.isfinite(sums).all():
        return np.empty((TERMS, 0)), np.inf
    polynomials = np.linalg.solve(matrices, products[:, :, None])[:, :, 0]
    return np.ascontiguousarray(polynomials.T), float(squares.sum() - (polynomials * products).sum())
