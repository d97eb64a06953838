"""What a default test finds, and how that is said in words."""

import math
from collections.abc import Callable

import numpy as np

from bayes_xl.immutable import immutable
from bayes_xl.posterior.frame import Frame, percent
from bayes_xl.posterior.intervals import tails

_GRADES = (
    (100, "extreme"),
    (30, "very strong"),
    (10, "strong"),
    (3, "moderate"),
    (1, "only weak"),
)  # Jeffreys'
_LARGEST_LOG = math.log(1e308)


@immutable
class PriorWidth:
    """The one number that sets a test's prior, and the Bayes factor at any other."""

    name: str
    value: float
    span: tuple[float, float]  # the values that are worth charting
    log_bayes_factor: Callable[[float], float]


@immutable
class DefaultTest:
    title: str
    claim: str  # what a Bayes factor above 1 favours, as in "the data favour that ..."
    log_bayes_factor: float
    effect: str  # the name of the effect
    quantile: Callable[[np.ndarray], np.ndarray]  # of the effect's posterior, given that there is an effect
    prob: float
    width: PriorWidth
    data: str  # a sentence on what was read, in the user's own units
    notes: tuple[str, ...] = ()  # what was left out

    @property
    def estimate(self) -> list[float]:
        """The effect's median, and the ends of its interval."""
        return self.quantile(np.array([0.5, *tails(self.prob)])).tolist()

    @property
    def verdict(self) -> str:
        size = abs(self.log_bayes_factor)
        grade = next(word for least, word in _GRADES if size >= math.log(least))
        side, odds = ("for", "with") if self.log_bayes_factor > 0 else ("against", "without")
        times = f"{math.exp(size):,.{1 if size < 2.3 else 0}f}" if size < 13.8 else "over a million"
        return (
            f"There is {grade} evidence {side} {self.claim}: the data are {times} times as likely {odds} it."
        )

    def table(self) -> Frame:
        factor = math.exp(min(self.log_bayes_factor, _LARGEST_LOG))  # no cell holds more
        headers = ["BF", self.effect, *map(percent, tails(self.prob)), "in words"]
        row = [factor, *self.estimate, " ".join([self.verdict, self.data, *self.notes])]
        return Frame(headers, [[cell] for cell in row])
