"""`s(x)`: a natural cubic spline whose bends are penalised, written as a straight line plus random effects.

The bends are turned until they are uncorrelated over the rows, with each other and with the line (Demmler
and Reinsch, 1975). Independent normal weights on them then give the usual penalty on the second derivative.
"""

import numpy as np

from bayes_xl.errors import DataError
from bayes_xl.immutable import immutable
from bayes_xl.language import write_name, write_number
from bayes_xl.language.formula import Smooth
from bayes_xl.regression.design.matrix import Predictor
from bayes_xl.regression.design.variables import Numeric, read_numeric
from bayes_xl.regression.writing.script import Script, shifted, weighted
from bayes_xl.table import Table

_KNOTS, _FEWEST_KNOTS = 10, 4
_DIGITS = 12  # the cubes nearly cancel


@immutable
class Spline:
    """The bends of one smooth term. With weights of sd 1, their sum has an sd of 1."""

    label: str
    variable: Numeric
    bends: list[Predictor]


def read_spline(smooth: Smooth, table: Table, script: Script) -> Spline:
    """Place the knots at quantiles of the distinct values, and define each bend in the script."""
    x = read_numeric(smooth.variable, table)
    distinct, label = np.unique(x.values), f"s({x.label})"
    if len(distinct) < (needed := smooth.knots or _FEWEST_KNOTS):
        raise DataError(
            f'"{label}" needs {needed} different values, and the rows used have {len(distinct)}. '
            f"{'Lower k' if smooth.knots else f'Write factor({x.label})'}."
        )
    low, width = _rounded(np.array([distinct[0], np.ptp(distinct)]), 15).tolist()
    shares = np.linspace(0, 1, smooth.knots or min(_KNOTS, len(distinct)))
    knots = np.unique(_rounded((np.quantile(distinct, shares) - low) / width, 3))
    place = (x.values - low) / width
    columns = np.column_stack([np.ones(len(place)), place, np.abs(place[:, None] - knots) ** 3])
    weights = _rounded(_bends(columns, knots), _DIGITS)
    name = write_name(script.name(f"{x.label}_01"))
    script.definitions.append(f"{name} <- {shifted(x.text, low)}/{write_number(width)}")
    texts = [name, *(f"abs{shifted(name, knot) if knot else f'({name})'}^3" for knot in knots.tolist())]
    bends = []
    for at, (first, *rest) in enumerate(weights.T.tolist()):
        bend = write_name(script.name(f"{x.label}_bend{at + 1}"))
        script.definitions.append(f"{bend} <- {weighted(zip(rest, texts, strict=True), write_number(first))}")
        bends.append(Predictor((Numeric(label, bend, columns @ weights[:, at], x.sources),), table.rows))
    return Spline(label, x, bends)


def _bends(columns: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Give each bend's weights on the columns: 1, x, and the cubed distance to each knot."""
    natural = np.linalg.svd(np.array([np.ones(len(knots)), knots]))[2][2:].T  # straight beyond the ends
    sizes, directions = np.linalg.eigh(natural.T @ np.abs(knots[:, None] - knots) ** 3 @ natural)
    kept = sizes > 1e-14 * sizes.max()
    cubes = natural @ directions[:, kept] / np.sqrt(sizes[kept])
    line = np.linalg.lstsq(columns[:, :2], columns[:, 2:] @ cubes)[0]
    weights = np.vstack([-line, cubes])
    _, lengths, turn = np.linalg.svd(columns @ weights, full_matrices=False)
    signs = np.sign(weights[0] @ turn.T)  # so that the text is the same on every machine
    return weights @ turn.T * signs * np.sqrt(len(columns)) / np.linalg.norm(lengths)


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values.ravel()]).reshape(values.shape)
