"""Average effects on the outcome's own scale: what changing one column in every row does to the outcome."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from bayes_xl import limits
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.options import Options, entries_of
from bayes_xl.errors import DataError, ModelError, OptionError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.model import terms as t
from bayes_xl.model.sites import ObservationSite
from bayes_xl.posterior.averages import Averages, FormulaColumns, rows_by_level
from bayes_xl.posterior.frame import Frame, percent
from bayes_xl.posterior.groups import group_columns
from bayes_xl.posterior.intervals import tails
from bayes_xl.posterior.prediction import outcome_of
from bayes_xl.table import Column
from bayes_xl.table.cells import Range
from bayes_xl.table.column import show

_SCALES = {"difference": "", "ratio": "ratio", "odds": "odds ratio"}  # and how a comparison says it
_OPTIONS = ("by", "scale", "prob")
_JUMPS = {"==", "!=", "<", "<=", ">", ">=", "%in%", "floor", "ceiling", "round", "sign"}
_STEP = 1e-6  # of a column's sd, or of a value that is nearer 0 than that
_MOST_BY, _MOST_LEVELS = 50, 500


@immutable
class Effect:
    """The draws of one average comparison."""

    predictor: str
    kind: Literal["levels", "slope", "step"]  # two values; for each unit at the margin; so much more
    high: str  # the two values, or the step
    low: str
    category: str  # whose chance it is about, if the outcome has categories
    subset: str  # such as "class = 1st", if it is over some of the rows
    draws: np.ndarray
    scale: str = "difference"

    @property
    def statistic(self) -> str:
        """What a table sums it up by, since a ratio is skewed."""
        return "mean" if self.scale == "difference" else "median"

    @property
    def comparison(self) -> str:
        """All that sets it apart from the predictor's other effects, so that ESTIMATE can find it again."""
        what = {"levels": f"{self.high} vs {self.low}", "slope": "slope", "step": f"{self.high} more"}[
            self.kind
        ]
        chance = self.category and f"P({self.category})"
        return ", ".join(filter(None, [what, self.subset, chance, _SCALES[self.scale]]))


class EffectOptions(NamedTuple):
    """The options of EFFECTS."""

    by: str | None = None
    scale: str = "difference"
    prob: float | None = None

    @classmethod
    def read(cls, source: str | Range | None, keywords: Mapping[str, Any] = {}) -> "EffectOptions":
        pairs = [*((name, value) for name, value, _ in entries_of(source)), *keywords.items()]
        given = {name.strip().casefold(): value for name, value in pairs if value is not None}
        for name in given.keys() - set(_OPTIONS):
            remedy = suggest(name, _OPTIONS) or f" Its options are {listing(_OPTIONS)}."
            raise OptionError(f'EFFECTS has no option "{name}".{remedy}')
        scale = str(given.get("scale", "difference")).strip().casefold()
        if scale not in _SCALES:
            raise OptionError(f'The option scale is "{scale}". Give {" or ".join(_SCALES)}.')
        prob = Options.read(prob=given["prob"]).prob if "prob" in given else None
        return cls(show(given["by"]) if "by" in given else None, scale, prob)


def effects(fit: Fit, predictor: str | None = None, options: EffectOptions | None = None) -> Frame:
    """Tabulate the average effects of one predictor, or of each."""
    by, scale, prob = options or EffectOptions()
    return effects_table(average_effects(fit, predictor, by, scale), scale, prob or fit.options.prob)


def effects_table(found: list[Effect], scale: str, prob: float) -> Frame:
    """Summarise a difference by its mean, and a ratio, which is skewed, by its median."""
    draws, none = np.array([effect.draws for effect in found]), int(scale != "difference")
    ends = np.quantile(draws, tails(prob), axis=1)
    return Frame.of(
        {
            "predictor": [effect.predictor for effect in found],
            "comparison": [effect.comparison for effect in found],
            "effect": np.median(draws, axis=1) if none else draws.mean(axis=1),
            **dict(zip(map(percent, tails(prob)), ends, strict=True)),
            f"P(> {none})": np.where(np.isnan(ends[0]), np.nan, (draws > none).mean(axis=1)),
        }
    )


def average_effects(
    fit: Fit, predictor: str | None = None, by: str | None = None, scale: str = "difference"
) -> list[Effect]:
    """Draw the effects of one predictor or of each, over all the rows or within each level of `by`."""
    known = predictors_of(fit)
    if not known:
        raise ModelError('This fit has no predictor, so it has no effects. Add one, as in "y ~ x".')
    if scale != "difference" and re.match(r"log(10|2|1p|it)?\(", outcome := outcome_of(fit).name):
        raise OptionError(
            f'"{outcome}" is a log, so a ratio of its averages means nothing. Use scale=difference, or fit '
            "the column itself with the lognormal family."
        )
    names = [_found(predictor, known)] if predictor else _without_groups(fit, known)
    columns = [fit.model.data.columns[name] for name in names]
    subsets = _subsets(fit, by)
    return [
        effect
        for label, rows in subsets.items()
        for effect in _within(fit, columns, Averages(fit, rows), label, scale)
    ]


def effect_named(fit: Fit, name: str) -> Effect | None:
    """Draw the row whose first two cells are joined in `name`, as in "age: slope, sex = male"."""
    headers = (header for header in fit.model.data.columns if name.strip().startswith(f"{header}: "))
    typed = max(headers, key=len, default=name.strip().partition(": ")[0])  # a header may hold a colon
    comparison = name.strip()[len(typed) + 2 :]
    if not re.match(r"slope($|,)|1 more,|.+ vs .", comparison):
        return None
    scale = next((key for key, said in _SCALES.items() if comparison.endswith(f", {said}")), "difference")
    by = next((header for header in fit.model.data.columns if f", {header} = " in comparison), None)
    found = {effect.comparison: effect for effect in average_effects(fit, typed, by, scale)}
    if comparison not in found:
        known = listing(f'"{each}"' for each in found)
        raise OptionError(f'{typed} has no comparison "{comparison}". It has {known}.')
    return found[comparison]


def effects_of_step(averages: Averages, column: Column, step: float) -> list[Effect]:
    """Draw what a whole step up in a column does, which along a curve is no multiple of its slope."""
    change = averages.at({column.name: column.numbers() + step}) - averages.as_it_is
    pairs = zip(averages.categories or [""], change.T, strict=True)
    return [Effect(column.name, "step", f"{step:,.12g}", "", category, "", own) for category, own in pairs]


def predictors_of(fit: Fit) -> list[str]:
    """List the columns that have effects: a formula's predictors, or those that the outcome's lines read."""
    outcome = outcome_of(fit)
    if roles := fit.attached(FormulaColumns):
        return roles.predictors
    sites = [site for site in fit.model.resolved.of(ObservationSite) if outcome.name in site.names]
    own = t.data_behind(part for site in sites for part in site.parts)
    read = t.data_behind(term for site in sites for term in site.arguments.values())
    columns = (fit.model.data.columns[name] for name in read if name in fit.model.data.columns)
    return [c.name for c in columns if c.name not in own and len(np.unique(c.cells.values)) > 1]


def has_levels(fit: Fit, column: Column) -> bool:
    """Tell whether a column is compared level by level: labels, an index, or 0 and 1."""
    if column.is_text or np.isin(column.values, (0, 1)).all():
        return True
    return column.name in t.data_behind(term for term in _terms(fit) if isinstance(term, t.Labels))


def _arguments(fit: Fit) -> list[t.Term]:
    return [term for site in fit.model.resolved.of(ObservationSite) for term in site.arguments.values()]


def _terms(fit: Fit) -> list[t.Term]:
    return t.walk(_arguments(fit))


def _without_groups(fit: Fit, names: list[str]) -> list[str]:
    """Leave out a written model's groups, as a formula's group terms are, unless there is nothing else."""
    groups = () if fit.attached(FormulaColumns) else group_columns(fit.model, _arguments(fit))
    return [name for name in names if name not in groups] or names


def _found(typed: str, known: list[str]) -> str:
    name = typed.strip().strip("`")
    matches = [name] if name in known else [each for each in known if each.casefold() == name.casefold()]
    if len(matches) != 1:
        remedy = suggest(name, known) or f" Give one of {listing(known)}."
        raise OptionError(f'"{typed}" is none of the columns that this fit can compare.{remedy}')
    return matches[0]


def _subsets(fit: Fit, by: str | None) -> Mapping[str, np.ndarray | None]:
    if by is None:
        return {"": None}
    column = fit.model.data.columns[_found(by, list(fit.model.data.columns))]
    remedy = "Give a column with fewer, or put its numbers into bands and fit those."
    many = f'The option by names "{column.name}", which has {{}} values'
    limits.refuse_above(len(column.labels().names), _MOST_BY, many, remedy)
    return {f"{column.name} = {level}": rows for level, rows in rows_by_level(column).items()}


def _within(fit: Fit, columns: list[Column], averages: Averages, subset: str, scale: str) -> Iterator[Effect]:
    jumps = (term for term in _terms(fit) if isinstance(term, t.Elementwise) and term.function in _JUMPS)
    has_jumps = t.data_behind(jumps)
    for column in columns:
        name, found = column.name, list[tuple[Any, str, str, np.ndarray]]()
        if has_levels(fit, column):
            found += _by_level(fit, column, averages, scale)
        elif name not in has_jumps and scale != "difference":
            found.append(
                (
                    "step",
                    "1",
                    "",
                    _compared(averages.at({name: column.numbers() + 1}), averages.as_it_is, scale),
                )
            )
        elif name not in has_jumps and (slope := _slope(column, averages)) is not None:
            found.append(("slope", "", "", slope))
        else:
            found.append(_across_the_middle(column, averages, scale))
        for kind, high, low, draws in found:
            for category, own in zip(averages.categories or [""], draws.T, strict=True):
                yield Effect(name, kind, high, low, category, subset, own, scale)


def _by_level(
    fit: Fit, column: Column, averages: Averages, scale: str
) -> Iterator[tuple[str, str, str, np.ndarray]]:
    many = f'"{column.name}" has {{}} levels'
    limits.refuse_above(len(column.labels().names), _MOST_LEVELS, many, "Name another predictor.")
    levels, roles = rows_by_level(column), fit.attached(FormulaColumns)
    reference = (roles.references if roles else {}).get(column.name, next(iter(levels)))
    others = [level for level in levels if level != reference]
    low, *highs = averages.at_levels(column, [levels[level][0] for level in (reference, *others)])
    for level, high in zip(others, highs, strict=True):
        yield "levels", level, reference, _compared(high, low, scale)


def _slope(column: Column, averages: Averages) -> np.ndarray | None:
    """Average each row's derivative, or give None where some row has none, as sqrt(x) has none at 0."""
    x = column.numbers()
    steps = _STEP * np.where(x == 0, x.std(), np.clip(np.abs(x), _STEP * x.std(), x.std()))
    try:
        near, far = (averages.thinned().slope(column.name, size * steps) for size in (1, 10))
    except DataError:  # a step left the function's domain
        return None
    is_smooth = np.abs(near - far).max() <= 0.02 * np.abs(near).max()
    return averages.slope(column.name, steps) if is_smooth else None


def _across_the_middle(column: Column, averages: Averages, scale: str) -> tuple[str, str, str, np.ndarray]:
    """Compare the upper quartile with the lower, or the two ends if those are the same."""
    x = column.numbers()
    ends = np.quantile(x, (0.25, 0.75), method="inverted_cdf")
    low, high = ends.tolist() if ends[0] < ends[1] else (float(x.min()), float(x.max()))
    means = [averages.at({column.name: np.full(len(x), value)}) for value in (high, low)]
    return "levels", show(high), show(low), _compared(means[0], means[1], scale)


def _compared(high: np.ndarray, low: np.ndarray, scale: str) -> np.ndarray:
    if scale == "difference":
        return high - low
    both = np.array([high, low])
    if scale == "odds" and not ((both >= 0) & (both <= 1)).all():
        raise OptionError("scale=odds needs an outcome that is a chance. Use scale=ratio or difference.")
    if (both < 0).any():
        raise OptionError(
            "The average outcome may be below 0, so a ratio means nothing. Use scale=difference."
        )
    with np.errstate(all="ignore"):
        return high / low * ((1 - low) / (1 - high) if scale == "odds" else 1)
