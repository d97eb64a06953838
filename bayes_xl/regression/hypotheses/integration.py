"""The Bayes factor and the posterior of one effect against "it is 0", by Gauss-Legendre quadrature."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from bayes_xl.immutable import immutable

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_IN_ERRORS = np.sinh(np.linspace(-5, 5, 201))  # out to 74 standard errors, and finest at the estimate
_FROM_ZERO = np.geomspace(1e-9, 30, 70)  # resolves a narrow prior, and a one-sided test against the data
_SIGNS = {"greater": 1, "less": -1, "two.sided": 0}


@immutable
class Integral:
    """The product of an effect's prior and its likelihood ratio against 0, summed over panels."""

    edges: np.ndarray
    log_masses: np.ndarray  # of the panels between them

    @classmethod
    def of(
        cls, log_product: Callable[[np.ndarray], np.ndarray], estimate: float, error: float, alternative: str
    ) -> "Integral":
        """Integrate a product whose prior is symmetric, and whose likelihood peaks near `estimate`."""
        sign = _SIGNS[alternative]
        edges = np.unique([0, *_FROM_ZERO, *-_FROM_ZERO, *(estimate + error * _IN_ERRORS)])
        edges = edges[sign * edges >= 0]
        middles, halves = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
        heights = log_product(middles[:, None] + halves[:, None] * _NODES)
        folded = 2 if sign else 1  # a one-sided prior has all its mass on one side
        return cls(edges, logsumexp(heights, b=folded * halves[:, None] * _WEIGHTS, axis=1))

    @property
    def log_bayes_factor(self) -> float:
        return float(logsumexp(self.log_masses))

    def quantile(self, probs: np.ndarray) -> np.ndarray:
        from scipy.interpolate import PchipInterpolator
        from scipy.optimize import brentq

        below = np.cumsum([0, *np.exp(self.log_masses - self.log_bayes_factor)])
        with np.errstate(all="ignore"):  # the tails are flat
            cdf = PchipInterpolator(self.edges, below)
        ends = np.searchsorted(below, probs)
        return np.array(
            [
                brentq(lambda x, p=p: cdf(x) - p, *self.edges[end - 1 : end + 1])
                for p, end in zip(probs, ends, strict=True)
            ]
        )
