"""What a formula's parameters mean. It is kept with the fit, for contrasts and reports."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations, product
from typing import TypedDict

import numpy as np

from bayes_xl.engines.fit import Fit
from bayes_xl.errors import OptionError, listing
from bayes_xl.immutable import immutable
from bayes_xl.posterior import Sample, points
from bayes_xl.posterior.estimate import NamedContrasts
from bayes_xl.regression.anova.batches import Batch
from bayes_xl.regression.design.matrix import Code, Predictor
from bayes_xl.regression.design.variables import Numeric

_MOST_WEIGHTS = 200_000


class Slope(TypedDict):
    name: str  # of the coefficient
    variable: str
    level: str  # for a factor
    reference: str  # what that level is compared with
    mean: float  # of the predictor
    sd: float
    is_whole: bool  # in every row
    is_conditional: bool  # its columns are in other terms too, so it can't be read alone


class Levels(TypedDict):
    """Each level's effect, as a weighted sum of reported elements."""

    levels: list[str]
    elements: list[str]
    weights: list[list[float]]
    sets: list[int]  # the data can compare two levels only if these are equal


@immutable
class Legend(NamedContrasts):
    """A formula, its choices, and how its coefficients relate to the table's columns and levels."""

    formula: str
    choices: str
    family: str
    link: str
    outcome: str
    slopes: list[Slope]
    factors: list[str]  # an ANOVA's terms
    terms: dict[str, Levels]  # those made of factors whose levels are no reported vector
    groups: dict[str, list[str]]  # the vectors of each group's departures
    levels: dict[str, list[str]]  # by header: new rows may have no others
    crossed: list[list[str]]  # the pairs of headers that interact
    curved: list[str]  # the headers whose own terms make a curve
    errors: str  # an expression for the known standard errors of a meta-analysis, or nothing

    @property
    def has_offset(self) -> bool:
        return "offset(" in self.formula

    @property
    def is_duration(self) -> bool:
        return re.match(r"Surv ?\(", self.formula) is not None

    @property
    def scale(self) -> str | None:
        """The function of the outcome that effects add to, unless that is the outcome itself."""
        return "log" if "lognormal" in self.family else None if self.link == "identity" else self.link

    def compared(self, fit: Fit) -> list[str]:
        """List the terms, groups and vectors whose levels can be compared."""
        return list(dict.fromkeys([*self.terms, *self._vectors(fit)]))

    def level_effects(self, fit: Fit, name: str) -> tuple[Sample, list[int] | None]:
        """Draw the effect of each level of one of those, and give any sets of levels that are comparable."""
        if term := self.terms.get(name):
            positions = list(map(points.labels(fit).index, term["elements"]))
            effects = points.elements(fit, fit.values, positions) @ np.array(term["weights"]).T
            return Sample(tuple(term["levels"]), effects), term["sets"]
        vector = self._vectors(fit)[name]
        found = points.sample(fit, vector)
        return Sample(tuple(label[len(vector) + 1 : -1] for label in found.labels), found.values), None

    def contrast_named(self, fit: Fit, name: str) -> Sample | None:
        """Draw a difference of two levels, named as in "West - East" or "region: West - East"."""
        name, found = name.strip(), {}
        for term in self.compared(fit) if " - " in name else ():
            starts = (
                at.end()
                for at in re.finditer(": ", name)
                if columns_named(name[: at.start()]) == columns_named(term)
            )
            pair = name[next(starts, 0) :]
            if pair == name and term not in (*self.terms, *self.factors, *self.groups):
                continue  # other vectors repeat those levels, so they must be named
            levels, sets = self.level_effects(fit, term)
            for cut in re.finditer(" - ", pair):
                labels = pair[: cut.start()], pair[cut.end() :]
                if all(label in levels.labels for label in labels):
                    high, low = map(levels.labels.index, labels)
                    if sets and sets[high] != sets[low]:
                        raise OptionError(f'The data leave "{name}" unknown, as CONTRASTS shows.')
                    found[f'"{term}: {pair}"'] = levels.values[:, [high]] - levels.values[:, [low]]
        if len(found) > 1:
            raise OptionError(f'"{name}" has several readings. Give one of {listing(found)}.')
        return Sample((name,), *found.values()) if found else None

    def _vectors(self, fit: Fit) -> dict[str, str]:
        vectors = {each.name: each.name for each in fit.model.reported if len(each.shape) == 1}
        return vectors | {group: names[0] for group, names in self.groups.items()}

    @classmethod
    def of(cls, fit: Fit) -> "Legend | None":
        return fit.attached(cls)

    @classmethod
    def required(cls, fit: Fit) -> "Legend":
        legend = cls.of(fit)
        assert legend, "only the fit of a formula has a legend"
        return legend


def columns_named(term: str) -> set[str]:
    """Give the columns that a term names, whatever their order and case."""
    parts = (part.strip() for part in re.split("[:*]", term.replace("`", "").casefold()))
    return {re.sub(r"^(?:as\.)?factor\((.*)\)$", r"\1", part) for part in parts}


def crossed_columns(predictors: Iterable[Predictor], headers: list[str]) -> list[list[str]]:
    """List the pairs of `headers` that share a predictor."""
    pairs = (pair for p in predictors for pair in combinations(sorted(p.sources, key=headers.index), 2))
    return list(map(list, dict.fromkeys(pairs)))


def curved_columns(predictors: Iterable[Predictor]) -> list[str]:
    """List the columns of numbers that have several predictors to themselves, as in x + I(x^2)."""
    alone = (p for p in predictors if len(p.sources) == 1 and all(isinstance(x, Numeric) for x in p.parts))
    counts = Counter(header for predictor in alone for header in predictor.sources)
    return [header for header, count in counts.items() if count > 1]


def describe_slopes(names: Mapping[Predictor, str], others: Iterable[Numeric]) -> list[Slope]:
    """Describe each coefficient. `others` has the offsets and splines, which may read the same columns."""
    slopes, in_others = [], frozenset().union(*(other.sources for other in others))
    for predictor, name in names.items():
        part, level, reference = predictor.parts[0], "", ""
        if isinstance(part, Code) and len(predictor.parts) == 1:
            level = part.factor.levels[int(part.by_level.argmax())]
            coded = np.any([other.by_level for other in _main_codes(names, part.factor.label)], axis=0)
            unused = [known for known, weight in zip(part.factor.levels, coded, strict=True) if not weight]
            reference = "the average level" if part.by_level.min() < 0 else " or ".join(unused)
        has_kin = any(other.term != predictor.term and other.sources & predictor.sources for other in names)
        is_conditional = has_kin or len(predictor.parts) > 1 or bool(predictor.sources & in_others)
        slopes.append(
            Slope(
                name=name,
                variable=predictor.term,
                level=level,
                reference=reference,
                mean=float(predictor.values.mean()),
                sd=predictor.sd,
                is_whole=np.array_equal(np.floor(predictor.values), predictor.values),
                is_conditional=is_conditional,
            )
        )
    return slopes


def _main_codes(predictors: Iterable[Predictor], term: str) -> list[Code]:
    return [part for p in predictors if p.term == term for part in p.parts if isinstance(part, Code)]


def describe_factors(
    names: Mapping[Predictor, str], aliased: Mapping[Predictor, Mapping[Predictor, float]]
) -> dict[str, Levels]:
    """A factor that interacts is averaged over the other factors' levels, at the mean of any numbers.

    `aliased` has the columns that terms lost, each as a combination of those that were kept.
    """
    terms = {
        p.term: [part.factor for part in p.parts if isinstance(part, Code)]
        for p in names
        if all(isinstance(part, Code) for part in p.parts)
    }
    found = {}
    for term, factors in terms.items():
        labels = [factor.label for factor in factors]
        used = [p for p in names if any(isinstance(x, Code) and x.factor.label in labels for x in p.parts)]
        if np.prod([len(factor.levels) for factor in factors], dtype=float) * len(used) > _MOST_WEIGHTS:
            continue
        cells = np.array(list(product(*(range(len(factor.levels)) for factor in factors))))
        found[term] = Levels(
            levels=[":".join(f.levels[at] for f, at in zip(factors, cell, strict=True)) for cell in cells],
            elements=[names[predictor] for predictor in used],
            weights=np.array([_in_cells(predictor, labels, cells) for predictor in used]).T.tolist(),
            sets=_comparable(aliased, labels, cells),
        )
    return found


def _comparable(
    aliased: Mapping[Predictor, Mapping[Predictor, float]], labels: list[str], cells: np.ndarray
) -> list[int]:
    """A difference is estimable if it is the same whichever of the collinear columns is left out."""
    gaps = [np.zeros(len(cells))]
    for lost, weights in aliased.items():
        parts = np.array([w * _in_cells(p, labels, cells) for p, w in {**weights, lost: -1.0}.items()])
        gaps.append(np.round((parts - parts[:, :1]).sum(axis=0) / (np.abs(parts).max() or 1), 6))
    return np.unique(np.array(gaps), axis=1, return_inverse=True)[1].ravel().tolist()


def _in_cells(predictor: Predictor, labels: list[str], cells: np.ndarray) -> np.ndarray:
    weights = np.ones(len(cells))
    for part in predictor.parts:
        if isinstance(part, Numeric):
            weights *= part.values.mean()
        elif part.factor.label in labels:
            weights *= part.by_level[cells[:, labels.index(part.factor.label)]]
        else:
            weights *= part.by_level.mean()
    return weights


def describe_batches(batches: Iterable[Batch], parameters: Mapping[str, list[str]]) -> dict[str, Levels]:
    """An interaction's cells, each with its main effects. A main effect is a reported vector already."""
    found = {}
    for batch in (batch for batch in batches if len(batch.factors) > 1):
        counts = [len(factor.levels) for factor in batch.factors]
        cells = np.indices(counts).reshape(len(counts), -1)
        elements, weights = [], []
        for size in range(1, len(counts) + 1):
            for chosen in map(list, combinations(range(len(counts)), size)):
                margin = Batch(tuple(batch.factors[at] for at in chosen))
                elements += parameters[margin.label]
                weights.append(
                    margin.basis[np.ravel_multi_index(cells[chosen], [counts[at] for at in chosen])]
                )
        found[batch.label] = Levels(
            levels=batch.cells,
            elements=elements,
            weights=np.hstack(weights).tolist(),
            sets=[0] * len(batch.cells),
        )
    return found
