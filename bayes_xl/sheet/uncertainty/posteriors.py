"""Uncertain cells that take their draws from a fit. In each draw, all use one point of its posterior."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from bayes_xl import posterior
from bayes_xl.engines import streams
from bayes_xl.engines.fit import Fit
from bayes_xl.errors import OptionError
from bayes_xl.posterior import points
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.translation.unknowns import Unknown
from bayes_xl.sheet.uncertainty.fitting import FittedCells
from bayes_xl.table import Table

Drawer = Callable[[int, int], np.ndarray]  # (draws, values), given the number of draws and a seed
_MEDIAN_DRAWS = 4001  # odd, so that the median of counts is one of them


def of_expression(fit: Fit, expression: str) -> list[list[Unknown]]:
    """An input for each element of an expression of the posterior, as a column."""
    found = posterior.sample(fit, expression)
    medians = posterior.quantiles(found, (0.5,))[0]
    draw = cache(lambda count, seed: posterior.draws(fit, expression, count).values)
    return [[_column(draw, at, label, medians[at])] for at, label in enumerate(found.labels)]


def of_new_rows(fit: Fit, rows: Table, cell: Area | None) -> list[list[Unknown]]:
    """An input for the outcome in each new row, with its noise. Each formula has noise of its own."""

    def simulated(count: int, noise: np.random.Generator | None) -> np.ndarray:
        return np.transpose(posterior.simulate(fit, rows, count, noise=noise).columns)

    draw = cache(
        lambda count, seed: simulated(count, streams.generator(seed, "new rows", str(cell and cell[:3])))
    )
    medians = np.median(simulated(_MEDIAN_DRAWS, None), axis=0)
    return [
        [_column(draw, at, "a prediction", medians[at]) for at in range(row, len(medians), rows.rows)]
        for row in range(rows.rows)
    ]


def _column(draw: Drawer, at: int, what: str, median: float) -> Unknown:
    source = f"{' '.join(what.split())} of a fit"
    return Unknown(None, lambda count, seed: draw(count, seed)[:, at].copy(), source, float(median))


def of_changing_cells(fit: Fit) -> dict[Area, Unknown]:
    """The cells that a FITSHEET has estimated, each with its posterior."""
    if (record := fit.attached(FittedCells)) is None:
        raise OptionError(
            'The argument "fit" must be a FITSHEET. To use any other fit, put =UNCERTAIN(fit, "b") in the '
            "cell that should take its parameter b."
        )
    values = cache(partial(points.equal_draws, fit))

    def drawn(name: str, count: int, seed: int) -> np.ndarray:
        return values(count)[name].copy()

    return {
        Area(sheet, row, column, row, column): Unknown(None, partial(drawn, name), "its posterior")
        for name, (sheet, row, column) in record.places.items()
    }
