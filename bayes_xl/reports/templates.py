"""Models to start from, filled in with a table's headers, with weak priors on the scale of its numbers."""

import math
from collections.abc import Container, Iterator

import numpy as np
from scipy import special

from bayes_xl.errors import DataError, listing
from bayes_xl.immutable import immutable
from bayes_xl.language import write_name
from bayes_xl.table import Column, Table
from bayes_xl.table.cells import Range
from bayes_xl.table.roles import Roles

Template = tuple[str, list[str]]  # a title, and the model's lines

_MOST_OUTCOMES = 20
_PRIOR_SDS = 2.5  # how many of the data's sds a prior's sd is
_GRID_POINTS = 100
_GRID_TAIL = 1e-5
_FEWEST_FOR_EVEN_GRID = 20  # with fewer rows the tails are too long for one, and the engine chooses


@immutable
class _Numbers:
    header: str
    values: np.ndarray  # without blanks

    @property
    def name(self) -> str:
        return write_name(self.header)

    @property
    def sd(self) -> float:
        return float(self.values.std(ddof=1))

    @property
    def centre(self) -> str:
        return _beside(float(self.values.mean()), self.sd)

    @property
    def is_binary(self) -> bool:
        return bool(np.isin(self.values, (0, 1)).all())


def templates(data: Range, roles: Roles | None) -> dict[str, dict[str, list[str]]]:
    """Write models by the column that they explain, and then by title."""
    table = Table.from_range(data, totals="drop")  # the fit will ask
    if roles:
        outcome, predictors = roles.columns(table)
        writer = _Writer(table, {column.name for column in predictors})
        if (y := _numbers(outcome)) is None:
            raise DataError(
                f'A template needs numbers to explain. Code "{outcome.name}" as 0 and 1, or use Regression.'
            )
        return {y.header: dict(writer.explaining(y))}
    writer = _Writer(table, {name for name, column in table.columns.items() if not _numbers_rows(column)})
    found = {y.header: dict(writer.explaining(y)) for y in writer.numbers[:_MOST_OUTCOMES]}
    if not found:
        raise DataError("The selection has no column of numbers that vary. Select a table with its headers.")
    return found


def grid_proposal(data: Range) -> dict[str, str]:
    """The texts "model" and perhaps "grid" for a single column of observations."""
    table = Table.from_range(data, totals="drop")
    writer, y = _Writer(table, ()), _observations(table)
    if y.is_binary:
        return {"model": "\n".join(writer.proportion(y)[1])}
    proposal = {"model": "\n".join(writer.normal(y)[1])}
    if len(y.values) >= _FEWEST_FOR_EVEN_GRID:
        proposal["grid"] = writer.normal_grid(y)
    return proposal


def _observations(table: Table) -> _Numbers:
    """The one column that holds neither names nor the rows' numbers."""
    columns = list(table.columns.values())
    if len(columns) > 1:
        columns = [column for column in columns if column.words.mean() < 0.5 and not column.blank.all()]
    if len(columns) > 1:
        columns = [column for column in columns if not _numbers_rows(column)]
    if len(columns) != 1:
        raise DataError(
            f"With no model, Grid needs one column of numbers, but the data have {listing(table.names)}. "
            "Select one column, or give a model."
        )
    columns[0].numbers()  # names any cell that holds no number
    if (found := _numbers(columns[0])) is None:
        raise DataError(f'"{columns[0].name}" never varies, so it gives priors no scale. Give a model.')
    return found


class _Writer:
    def __init__(self, table: Table, predictors: Container[str]) -> None:
        self._headers = {name.casefold() for name in table.names}
        columns = [column for name, column in table.columns.items() if name not in table.duplicated]
        self.numbers = [numbers for column in columns if (numbers := _numbers(column))]
        self._chosen = predictors
        self._groups = [column.name for column in columns if _has_groups(column)]

    def explaining(self, y: _Numbers) -> Iterator[Template]:
        """Write each model that suits this outcome."""
        if y.is_binary:
            yield self.proportion(y)
            yield from self._linked(y, "Logistic", "dbern", "logit", "p", "0, 1.5")
            return
        yield self.normal(y)
        yield from self._regressions(y)
        for group in [group for group in self._groups if group in self._chosen and group != y.header][:2]:
            yield from self._group_means(y, group)
        if self._is_count(y):
            centre = _beside(math.log(y.values.mean()), 1)
            yield from self._linked(y, "Poisson", "dpois", "log", "lambda", f"{centre}, 1")

    def _is_count(self, y: _Numbers) -> bool:
        is_code = y.header in self._groups and y.values.min() > 0
        return not (y.is_binary or is_code or (y.values < 0).any() or (y.values % 1).any())

    def _free(self, name: str) -> str:
        """A parameter's name that is no header."""
        while name.casefold() in self._headers:
            name += "_"
        return write_name(name)

    def normal(self, y: _Numbers) -> Template:
        mu, sigma = self._free("mu"), self._free("sigma")
        return f"Mean and sd of {y.header}", [
            f"{y.name} ~ dnorm({mu}, {sigma})",
            f"{mu} ~ {_wide_normal(y)}",
            f"{sigma} ~ dunif(0, {_rough(5 * y.sd)})",
        ]

    def normal_grid(self, y: _Numbers) -> str:
        """Covers the posterior that flat priors give: Student's t for the mean, and chi-square for the sd."""
        freedom = len(y.values) - 2
        error = y.sd / math.sqrt(len(y.values))
        reach = -special.stdtrit(freedom, _GRID_TAIL) * error
        means = y.values.mean() + np.array([-reach, reach])
        sds = y.sd * np.sqrt((freedom + 1) / special.chdtri(freedom, [_GRID_TAIL, 1 - _GRID_TAIL]))
        return ", ".join(
            f"{self._free(name)}={_beside(low, error)}:{_beside(high, error)}:{_GRID_POINTS}"
            for name, (low, high) in {"mu": means, "sigma": sds}.items()
        )

    def proportion(self, y: _Numbers) -> Template:
        p = self._free("p")
        return f"Proportion of {y.header}", [f"{y.name} ~ dbern({p})", f"{p} ~ dbeta(1, 1)"]

    def _predictors(self, y: _Numbers) -> list[_Numbers]:
        return [x for x in self.numbers if x.header in self._chosen and x.header != y.header]

    def _slopes(self, predictors: list[_Numbers], scale: float) -> tuple[str, list[str]]:
        """The terms of centred predictors, and their priors."""
        names = [self._free(f"b_{x.header}" if predictors[1:] else "b") for x in predictors]
        slopes = list(zip(names, predictors, strict=True))
        terms = "".join(f" + {b}*({x.name} - mean({x.name}))" for b, x in slopes)
        return terms, [f"{b} ~ dnorm(0, {_rough(scale / x.sd)})" for b, x in slopes]

    def _regressions(self, y: _Numbers) -> Iterator[Template]:
        predictors = self._predictors(y)
        for count in sorted({1, len(predictors)} if predictors else ()):
            terms, priors = self._slopes(predictors[:count], _PRIOR_SDS * y.sd)
            a = self._free("a")
            lines = self._linear(y, f"{a}{terms}", [f"{a} ~ {_wide_normal(y)}", *priors])
            yield f"Regression of {y.header} on {_headers(predictors[:count])}", lines

    def _group_means(self, y: _Numbers, group: str) -> Iterator[Template]:
        a, a_bar, tau = f"{self._free('a')}[{write_name(group)}]", self._free("a_bar"), self._free("tau")
        yield f"Mean {y.header} for each {group}", self._linear(y, a, [f"{a} ~ {_wide_normal(y)}"])
        priors = [f"{a} ~ dnorm({a_bar}, {tau})", f"{a_bar} ~ {_wide_normal(y)}", f"{tau} ~ {_spread(y)}"]
        yield f"Multilevel: {y.header} by {group}", self._linear(y, a, priors)

    def _linear(self, y: _Numbers, mean: str, priors: list[str]) -> list[str]:
        mu, sigma = self._free("mu"), self._free("sigma")
        return [f"{y.name} ~ dnorm({mu}, {sigma})", f"{mu} <- {mean}", *priors, f"{sigma} ~ {_spread(y)}"]

    def _linked(
        self, y: _Numbers, title: str, family: str, link: str, mean: str, intercept: str
    ) -> Iterator[Template]:
        mean, a = self._free(mean), self._free("a")
        predictors = self._predictors(y)
        terms, priors = self._slopes(predictors, 1)
        if predictors or not y.is_binary:
            lines = [f"{y.name} ~ {family}({mean})", f"{link}({mean}) <- {a}{terms}"]
            name = f"{title} regression of {y.header} on {_headers(predictors)}"
            yield (
                name if predictors else f"Rate of {y.header}",
                [*lines, f"{a} ~ dnorm({intercept})", *priors],
            )


def _numbers(column: Column) -> _Numbers | None:
    try:
        values = column.numbers()[~column.blank]
    except DataError:
        return None
    return _Numbers(column.name, values) if values.size and 0 < np.ptp(values) < 1e150 else None


def _numbers_rows(column: Column) -> bool:
    own = _numbers(column)
    return own is not None and len(own.values) > 5 and bool(np.all(np.diff(own.values) == 1))


def _has_groups(column: Column) -> bool:
    """Whether it holds repeating labels, or a few whole numbers."""
    try:
        count = len(column.labels().names)
    except DataError:
        return False
    numbers = _numbers(column)
    is_code = numbers is None or (count <= 12 and not (numbers.values % 1).any())
    return is_code and 2 <= count <= int(np.count_nonzero(~column.blank)) / 2


def _headers(columns: list[_Numbers]) -> str:
    return ", ".join(column.header for column in columns)


def _wide_normal(y: _Numbers) -> str:
    return f"dnorm({y.centre}, {_rough(_PRIOR_SDS * y.sd)})"


def _spread(y: _Numbers) -> str:
    return f"dexp({_rough(1 / y.sd)})"


def _rough(number: float) -> str:
    return _beside(number, number)


def _beside(number: float, scale: float) -> str:
    """The number, as far as the second digit of the scale."""
    return f"{round(float(number), 1 - math.floor(math.log10(scale))):z.15g}"
