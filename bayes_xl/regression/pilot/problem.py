"""A regression as matrices, for any choice of its rows."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayes_xl.immutable import immutable
from bayes_xl.regression.design.matrix import Predictor
from bayes_xl.regression.design.outcome import Outcome, on_link_scale
from bayes_xl.regression.design.variables import spread_of
from bayes_xl.regression.families import Family
from bayes_xl.regression.pilot.likelihood import Array, RowLikelihood


@immutable(eq=False)
class GroupTerm:
    """A coefficient that differs by group: the intercept, or the slope of one predictor."""

    name: str  # of its sd
    codes: Array  # each row's group
    values: Array  # what the coefficient multiplies


@immutable
class Rows:
    """Some rows of a problem. An ordinal row stands here up to three times, once for each of its factors."""

    sources: Array  # their positions in the data
    matrix: Array
    eta: Array  # the linear predictor at the problem's start
    likelihood: RowLikelihood


@immutable
class Target:
    """What one linear predictor is to fit. A formula with categories or extra zeros has several."""

    family: Family
    outcome: Outcome
    is_used: Array | None = None  # the rows that bear on it, if not all do
    variant: type[RowLikelihood] = RowLikelihood
    extra: Array | None = None  # for the variant, by row


class Problem:
    """The columns are the predictors, scaled and centred if there is an intercept, and then any cutpoints."""

    def __init__(self, target: Target, offset: Array, predictors: Sequence[Predictor]) -> None:
        self._target, family, outcome = target, target.family, target.outcome
        self.is_used = np.ones(len(offset), bool) if target.is_used is None else target.is_used
        self.family, self.outcome, self.offset = family, outcome, offset
        is_centred = any(not predictor.parts for predictor in predictors)
        self.predictors = [p for p in predictors if p.parts or not outcome.levels]
        self._centres = np.array([p.values.mean() * (is_centred and bool(p.parts)) for p in self.predictors])
        self.cutpoints = max(len(outcome.levels) - 1, 0)
        self.scales = np.array([p.sd or abs(p.centre) or 1.0 for p in self.predictors] + [1] * self.cutpoints)
        is_linear = family.link == "identity"
        self._y = on_link_scale(outcome, family) if is_linear else outcome.values
        self._sizes = outcome.sizes
        self.unit = (spread_of((self._y - offset)[self.is_used]) or 1.0) if is_linear else 1.0  # of eta
        self.level = self._level()
        self.start = np.array([0 if p.parts else self.level for p in self.predictors] + self._cutpoints())

    def _level(self) -> float:
        """Give the intercept that fits the outcome's mean, or an even chance for a probability."""
        used = slice(None) if self.is_used.all() else self.is_used
        y, offset = self._y[used], self.offset[used]
        if self.family.link == "identity":
            return float((y - offset).mean())
        if self.family.link != "log":
            return float(-offset.mean())
        total = y.sum()
        return math.log(total if total > 0 else 0.5) - float(
            offset.max() + np.log(np.exp(offset - offset.max()).sum())
        )

    def _cutpoints(self) -> list[float]:
        shares = [np.mean(self._y <= rank) for rank in range(1, self.cutpoints + 1)]
        return [math.log(share / (1 - share)) - self.level for share in shares]

    def take(self, rows: Array) -> Rows:
        matrix = np.zeros((len(rows), len(self.scales)), order="F")
        for at, predictor in enumerate(self.predictors):
            matrix[:, at] = (predictor.values[rows] - self._centres[at]) / self.scales[at]
        y, sizes, offset = self._y[rows], self._sizes[rows], self.offset[rows]
        if self.cutpoints:
            ranks, cuts = y.astype(int), np.eye(len(self.scales))[len(self.predictors) :]
            above, below = np.flatnonzero(ranks > 1), np.flatnonzero(ranks <= self.cutpoints)
            inner = np.intersect1d(above, below)
            gaps = cuts[ranks[inner] - 1] - cuts[ranks[inner] - 2]
            matrix = np.vstack(
                [matrix[above] - cuts[ranks[above] - 2], matrix[below] - cuts[ranks[below] - 1], gaps]
            )
            counts = [len(above), len(below), len(inner)]
            rows = rows[np.concatenate([above, below, inner])]
            y, sizes = np.repeat([1.0, 0, 0], counts), np.repeat([1.0, 1, 0], counts)
            offset = self.offset[rows] * sizes
        extra = None if self._target.extra is None else self._target.extra[rows]
        likelihood = self._target.variant(self.family, y, sizes, extra)
        return Rows(rows, matrix, offset + matrix @ self.start, likelihood)

    def linear_predictor(self, coefficients: Mapping[Predictor, float]) -> Array:
        """Evaluate every row. The intercept is measured from `level`, with the predictors at their means."""
        pairs = zip(self.predictors, self._centres, self.start, strict=False)
        return sum(
            ((coefficients[p] + start) * (p.values - centre) for p, centre, start in pairs), self.offset
        )
