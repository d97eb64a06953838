"""The number of visitors that an A/B test needs for a stated chance of a clear result."""

import math
from collections.abc import Sequence

from scipy.special import ndtri

from bayes_xl import limits
from bayes_xl.engines import option_values as values
from bayes_xl.errors import OptionError
from bayes_xl.immutable import immutable
from bayes_xl.posterior.frame import Frame, percent
from bayes_xl.regression.ab.comparison import CLEAR
from bayes_xl.regression.named_options import read_options
from bayes_xl.table.cells import Range

_READERS = {
    "chance": values.between(0.5, 0.9999, "a probability from 0.5 to 0.9999, such as 0.8"),
    "clear": values.between(0.6, 0.999999, "a probability from 0.6 to 0.999999, such as 0.95"),
    "arms": values.whole(2, limits.AB_TEST_ARMS),
    "daily": values.between(1e-6, math.inf, "a number of visitors above 0"),
    "cv": values.between(0, 1000, "the sd of the amounts above 0 divided by their mean, such as 1.2"),
}


@immutable
class ABPlan:
    chance: float = 0.8  # of a clear result, if the lift is real
    clear: float = CLEAR  # the probability of the right direction that the result must reach
    arms: int = 2
    daily: float | None = None  # visitors, over all arms
    cv: float = 0.0  # of the amounts above 0, in a test of amounts

    @classmethod
    def read(cls, source: Range | None) -> "ABPlan":
        return cls(**read_options(source, _READERS, "The plan of an A/B test"))

    def visitors(self, rate: float, lift: float) -> int:
        """Count those needed in each arm, by the normal approximation to the two posteriors."""
        new = rate * (1 + lift)
        if not 0 < rate < 1:
            raise OptionError(f"The rate is {rate:g}. Give one between 0 and 1, such as 4% or 0.04.")
        if not 0 < new < 1 or abs(lift) < 1e-9:
            raise OptionError(
                f"A lift of {lift:g} would take the rate from {rate:g} to {new:g}. Give the change as a "
                "share of the rate, such as 10% for a rise from 4% to 4.4%."
            )

        def variance(p: float) -> float:
            return p * (1 + self.cv**2 - p)

        if_alike, if_real = 2 * variance((rate + new) / 2), variance(rate) + variance(new)
        reach = ndtri(self.clear) * math.sqrt(if_alike) + ndtri(self.chance) * math.sqrt(if_real)
        return math.ceil((reach / (new - rate)) ** 2)

    def table(self, rate: float, lifts: Sequence[float]) -> Frame:
        """Give a row for each lift, and a note on what the numbers promise."""
        each = [self.visitors(rate, lift) for lift in lifts]
        in_all = [self.arms * count for count in each]
        columns = {
            "visitors per arm": each,
            "visitors in all": in_all,
            "lift": list(lifts),
            "new rate": [rate * (1 + lift) for lift in lifts],
        }
        days = {"days": [math.ceil(count / self.daily) for count in in_all]} if self.daily else {}
        note = (
            f"If the lift is real, the chance is {percent(self.chance)} that the test ends at least "
            f"{percent(self.clear)} sure of its direction."
        )
        return Frame.of(columns | days, (note,))
