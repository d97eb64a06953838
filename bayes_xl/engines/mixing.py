"""Whether Markov chains have mixed well, usably or not at all, in the user's own parameters."""

import math

import numpy as np

from bayes_xl.engines import convergence, elements, standards
from bayes_xl.engines.options import Options
from bayes_xl.model import Model

_STUCK_RHAT = 1e6  # beyond it, the chains move only by rounding


class Mixing:
    """The R-hats and effective sizes of any sampler's draws, judged against `standards`.

    `table` is shaped (chains, draws, the elements of `model.reported`).
    """

    def __init__(self, model: Model, table: np.ndarray, options: Options) -> None:
        chains, draws, _ = table.shape
        self.checks = convergence.summarise(table, options.cores)
        self.total = chains * draws
        self.can_be_judged = can_be_judged(options)
        self._draws = draws

        # Only parameters count: a definition may be a rare event, or undefined for some draws.
        self._parameters, count = model.parameters, _elements_in(model)
        rhat, bulk, tail = (each[:count] for each in vars(self.checks).values())
        is_stuck = (table[:, 0, :count] == table[:, -1, :count]).all(axis=1).any()
        self._rhats = np.nan_to_num(rhat, nan=1.0, posinf=np.inf)
        unchecked = np.flatnonzero(np.isnan(rhat))  # constant, or not finite
        self._rhats[unchecked[~np.isfinite(table[:, :, unchecked]).all(axis=(0, 1))]] = np.inf
        if is_stuck:
            self._rhats[:] = np.inf
        self._sizes = np.nan_to_num(np.minimum(bulk, tail), nan=self.total)
        self.rhat, self.ess = float(self._rhats.max()), float(self._sizes.min())

        self.good_rhat, self.good_ess = good_mixing(model, chains, draws)
        self._usable_rhat = max(standards.USABLE_RHAT, 1 + _chance(model) * 15 / draws)
        self._usable_ess = min(standards.USABLE_ESS, self.total / 8)

    @property
    def has_mixed(self) -> bool:
        return self.rhat <= self.good_rhat and self.ess >= self.good_ess

    @property
    def faults(self) -> list[str]:
        """List the reasons not to trust the draws."""
        if not self.can_be_judged:
            return [f"{self.total:,} draws in chains of {self._draws:,} are too few to check"]
        return self._shortfalls(self._usable_rhat, self._usable_ess)

    @property
    def cautions(self) -> list[str]:
        """List what falls short of the usual standards, in draws that can be used."""
        return self._shortfalls(self.good_rhat, standards.GOOD_ESS)

    def _shortfalls(self, rhat: float, ess: float) -> list[str]:
        if self.rhat > _STUCK_RHAT:
            return ["a chain got stuck or ran off to infinity"]
        if self.rhat > rhat:
            names = elements.named(self._worst(-self._rhats, -rhat))
            return [f"the chains disagree about {names} (R-hat {self.rhat:.2f})"]
        if self.ess < ess:
            names = elements.named(self._worst(self._sizes, ess))
            return [f"the effective sample size of {names} is only {self.ess:.0f}"]
        return []

    def _worst(self, scores: np.ndarray, limit: float) -> list[str]:
        labels = elements.labels(self._parameters)
        return [labels[i] for i in np.argsort(scores, kind="stable") if scores[i] < limit]


def good_mixing(model: Model, chains: int, draws: int) -> tuple[float, float]:
    """Give the largest R-hat and the least effective size of chains that have mixed well.

    Short chains differ by chance, and can't reach the usual ESS however well they mix.
    """
    rhat = 1 + _chance(model) * max(standards.GOOD_RHAT - 1, 10 / draws)
    return rhat, min(standards.GOOD_ESS, chains * draws / 4)


def _chance(model: Model) -> float:
    """Find how much further from 1 the largest of a model's R-hats is by chance, if it has thousands."""
    return max(1, 0.2 + 0.4 * math.log10(_elements_in(model)))


def _elements_in(model: Model) -> int:
    return sum(math.prod(quantity.shape) for quantity in model.parameters)


def can_be_judged(options: Options) -> bool:
    """Say whether a run keeps enough draws for R-hat and effective sizes to mean anything."""
    return options.chains * options.kept >= standards.FEWEST_DRAWS and options.kept >= 10
