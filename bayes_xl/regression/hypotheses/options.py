"""The options of the default tests."""

import math
import re

from bayes_xl.engines import option_values as values
from bayes_xl.immutable import immutable
from bayes_xl.posterior import PROB
from bayes_xl.regression.named_options import OF_EVERY_TEST, read_options
from bayes_xl.table.cells import Range
from bayes_xl.table.totals import TotalsChoice

_SIDES = values.choice("two.sided", "greater", "less")
_READERS = {
    "alternative": lambda value: _SIDES(re.sub("[- _]", ".", str(value))),
    "paired": values.flag,
    "groups": values.flag,
    "mu": values.between(-math.inf, math.inf, "a number"),
    "width": values.between(0.001, 100, "a number between 0.001 and 100"),
    "concentration": values.between(1, 1000, "a number from 1 to 1,000"),
    "sampling": values.choice("joint", "rows", "columns", "poisson"),
}


@immutable
class TestOptions:
    alternative: str = "two.sided"
    paired: bool = False
    groups: bool | None = None  # whether a list with just two numbers in it names groups
    mu: float = 0.0  # the mean, or the difference of means, that "no effect" stands for
    width: float | None = None  # of the prior; each test has its own default
    concentration: float = 1.0
    sampling: str = "joint"
    prob: float = PROB
    totals: TotalsChoice | None = None

    @classmethod
    def read(cls, source: Range | None, *own: str) -> "TestOptions":
        """Read a test's `own` options, and the two that all have."""
        readers = {name: _READERS[name] for name in own} | OF_EVERY_TEST
        return cls(**read_options(source, readers, "This test"))
