"""A random generator for millions of draws, each with arguments of its own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayes_xl.engines import variates

Array = np.ndarray

_LARGEST = 1e9  # of a shape, a rate or a size. Beyond it, rounding would spoil the tests of acceptance
_LEAST_BETA_SHAPE = 0.1  # below it, both gamma draws may underflow


class BulkGenerator(np.random.Generator):
    """NumPy's generator with several times quicker methods for our families. Its counts are floats.

    Arguments that the kernels don't cover, valid or not, are left to NumPy.
    """

    def _key(self) -> int:
        return int(self.bit_generator.random_raw()) - 2**63

    def random(self, size: Any) -> Any:  # type: ignore[override]
        variates.uniforms(self._key(), (out := np.empty(size)).reshape(-1))
        return out

    def standard_normal(self, size: Any) -> Any:  # type: ignore[override]
        variates.fill_normals(self._key(), (draws := np.empty(size)).reshape(-1))
        return draws

    def standard_exponential(self, size: Any) -> Any:  # type: ignore[override]
        return -np.log(self.random(size))

    def standard_cauchy(self, size: Any) -> Any:  # type: ignore[override]
        return self.standard_normal(size) / self.standard_normal(size)

    def laplace(self, *, size: Any) -> Any:  # type: ignore[override]
        return np.log(self.random(size) / self.random(size))

    def logistic(self, *, size: Any) -> Any:  # type: ignore[override]
        return np.log(1 / self.random(size) - 1)

    def lognormal(self, mean: Any, sigma: Any, size: Any) -> Any:  # type: ignore[override]
        return np.exp(self.standard_normal(size) * sigma + mean)

    def weibull(self, a: Any, size: Any) -> Any:  # type: ignore[override]
        return np.exp(np.log(self.standard_exponential(size)) / a)

    def standard_t(self, df: Any, size: Any) -> Any:  # type: ignore[override]
        half = df / 2
        return self.standard_normal(size) / np.sqrt(self.standard_gamma(half, size) / half)

    def beta(self, a: Any, b: Any, size: Any) -> Any:  # type: ignore[override]
        if not (_within(a, _LEAST_BETA_SHAPE) and _within(b, _LEAST_BETA_SHAPE)):
            return super().beta(a, b, size)
        first = self.standard_gamma(a, size)
        return first / (self.standard_gamma(b, size) + first)

    def standard_gamma(self, shape: Any, size: Any = None) -> Any:  # type: ignore[override]
        if size is None or not _within(shape, 0):
            return super().standard_gamma(shape, size)
        if not _within(shape, 1):
            return self.standard_gamma(shape + 1, size) * np.exp(np.log(self.random(size)) / shape)

        shapes = _flat(shape, size)
        variates.propose_gammas(self._key(), shapes, out := self.standard_normal(len(shapes)))
        return self._completed(out, variates.propose_gammas, [shapes], self.standard_normal).reshape(size)

    def poisson(self, lam: Any, size: Any) -> Any:  # type: ignore[override]
        if not _within(lam, 0):
            return super().poisson(lam, size)
        return self._counts(variates.small_poissons, variates.propose_poissons, size, lam)

    def binomial(self, n: Any, p: Any, size: Any) -> Any:  # type: ignore[override]
        if not (_within(n, 0) and _within(p, 0, 1)):
            return super().binomial(n, p, size)
        rarer = self._counts(
            variates.small_binomials, variates.propose_binomials, size, n, np.minimum(p, 1 - p)
        )
        return np.subtract(n, rarer, out=rarer, where=p > 0.5)

    def _counts(
        self, small: Callable[..., None], propose: Callable[..., None], size: Any, *given: Any
    ) -> Array:
        arguments = [_flat(each, size) for each in given]
        out = np.empty_like(arguments[0])
        small(self._key(), *arguments, np.empty((4, variates.CHUNK)), out)
        if np.count_nonzero(is_large := np.isnan(out)) > len(out) / 2:  # then picking them out is slower
            propose(self._key(), *arguments, proposed := np.empty_like(out))
            np.copyto(out, proposed, where=is_large)
        return self._completed(out, propose, arguments, np.empty).reshape(size)

    def _completed(
        self, out: Array, propose: Callable[..., None], arguments: list[Array], start: Callable[[int], Array]
    ) -> Array:
        """Propose again wherever `out` is NaN, until none is left. `start` makes a kernel's output."""
        pending = np.flatnonzero(np.isnan(out))
        while len(pending):
            propose(self._key(), *(each[pending] for each in arguments), proposed := start(len(pending)))
            out[pending] = proposed
            pending = pending[np.isnan(proposed)]
        return out


def _within(argument: Any, low: float, high: float = _LARGEST) -> bool:
    own = np.asarray(argument)
    return bool(own.size and low <= own.min() and own.max() <= high)


def _flat(argument: Any, size: Any) -> Array:
    return np.ascontiguousarray(np.broadcast_to(argument, size), float).reshape(-1)
