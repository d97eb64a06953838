"""ANOVA's effects: a batch for each term of factors, summing to zero and partially pooled.

A factor of K levels has K - 1 parameters, on an orthonormal basis of the effects that sum to zero.
That is the same as K normal effects less their mean, without the direction that no data can inform.
A factor times a covariate is a batch of slopes, which pivot on the covariate's mean.
"""

import math
from functools import reduce
from itertools import product

import numpy as np

from bayes_xl.errors import DataError, ModelError
from bayes_xl.immutable import immutable
from bayes_xl.language import write_name
from bayes_xl.language.formula import Formula, Term
from bayes_xl.language.syntax import Name
from bayes_xl.regression.design.matrix import Design, Predictor, check_levels
from bayes_xl.regression.design.polynomials import is_polynomial
from bayes_xl.regression.design.variables import Factor, Numeric, cell_codes, read_factor, spread_of
from bayes_xl.regression.pilot.problem import GroupTerm
from bayes_xl.regression.writing.priors import Priors
from bayes_xl.regression.writing.script import Prior, Script, shifted, weighted

_MOST_CODED_LEVELS = 12  # a column of numbers with more distinct values is a covariate
_MOST_REPORTED = 600  # cells times parameters of an interaction whose effects are written out


@immutable
class Batch:
    """The effects of one term of an ANOVA, which share an sd."""

    variables: tuple[Factor | Numeric, ...]

    @property
    def factors(self) -> list[Factor]:
        return [variable for variable in self.variables if isinstance(variable, Factor)]

    @property
    def covariate(self) -> Numeric | None:
        return next((variable for variable in self.variables if isinstance(variable, Numeric)), None)

    @property
    def label(self) -> str:
        return ":".join(variable.label for variable in self.variables)

    @property
    def size(self) -> int:
        return math.prod(len(factor.levels) - 1 for factor in self.factors)

    @property
    def cells(self) -> list[str]:
        return [":".join(levels) for levels in product(*(factor.levels for factor in self.factors))]

    @property
    def basis(self) -> np.ndarray:
        """The matrix, (cells, size), that turns the parameters into effects."""
        return reduce(np.kron, (_basis(len(factor.levels)) for factor in self.factors))

    @property
    def group_term(self) -> GroupTerm:
        """The batch as the pilot fit takes it."""
        codes = cell_codes(self.factors)
        x = self.covariate.values - self.covariate.values.mean() if self.covariate else np.ones(len(codes))
        return GroupTerm(f"sd_{self.label}", codes, x)


def _basis(count: int) -> np.ndarray:
    root = math.sqrt(count)
    return np.vstack([np.eye(count - 1) - 1 / (count + root), np.full(count - 1, -1 / root)])


def read_batches(formula: Formula, design: Design) -> tuple[dict[Term, Batch], list[str]]:
    """Make a batch of each term that has a factor. Here a column with a few numeric codes is a factor too."""
    notes = []
    for node in dict.fromkeys(node for term in formula.terms for node in term):
        variable = design.variable(node)
        if isinstance(variable, Numeric) and isinstance(node, Name):
            if len(np.unique(variable.values)) <= min(_MOST_CODED_LEVELS, design.table.rows / 2):
                design.variables[node] = read_factor(node, design.table)
            else:
                notes.append(
                    f'"{variable.label}" was fitted as a covariate; for groups, write factor({node.text}).'
                )
    batches = {}
    for term in filter(None, formula.terms):
        if (batch := Batch(tuple(map(design.variable, term)))).factors:
            _check(term, batch, formula, design)
            batches[term] = batch
    if not batches:
        raise ModelError("ANOVA needs a factor, and the formula has none. Write factor(x), or use BAYESGLM.")
    return batches, notes


def _check(term: Term, batch: Batch, formula: Formula, design: Design) -> None:
    for factor in batch.factors:
        check_levels(factor, design.observations)
    if batch.covariate and (len(term) > 2 or any(map(is_polynomial, term))):
        raise ModelError(
            f'In ANOVA, slopes can differ by one factor and for one column, unlike "{batch.label}". '
            "Use BAYESGLM, or write factor(x) if the numbers are groups."
        )
    if batch.covariate and not spread_of(batch.covariate.values):
        raise DataError(f'"{batch.covariate.label}" is constant, so it has no slopes. Remove it.')
    if len(batch.factors) > 1:
        design.check_size(batch.size)
    if all(tuple(other for other in term if other != node) in formula.terms for node in term):
        return
    if len(term) == 1:
        raise ModelError("ANOVA's effects are departures from the grand mean. Remove the 0 or -1.")
    nested = "" if batch.covariate else f" For one factor nested in another, write (1 | {batch.label})."
    raise ModelError(f'"{batch.label}" needs its main effects too: join them with *.{nested}')


class BatchWriter:
    """Writes batches as lines of a model, and collects the names that they report."""

    def __init__(self, script: Script, priors: Priors) -> None:
        self._script, self._priors = script, priors
        self._codes: dict[str, list[str]] = {}
        self.effects: list[str] = []  # names to show
        self.sds: list[str] = []
        self.parameters: dict[str, list[str]] = {}  # element labels, by batch

    def write(self, batch: Batch) -> None:
        script, name = self._script, self._script.name(f"z_{batch.label}")
        z = write_name(name)
        script.aliases[name] = f"the {batch.label} effects"
        position = len(script.priors)
        script.declare(name, self._prior(batch), f"vector[{batch.size}]:", position)
        self.parameters[batch.label] = [f"{name}[{at + 1}]" for at in range(batch.size)]
        if len(batch.factors) == 1:
            self._by_level(batch, z)
        else:
            self._interaction(batch, z)

    def _prior(self, batch: Batch) -> Prior:
        """Give a batch's prior. One difference has nothing to pool with, so two groups give the t-test."""
        span, name = spread_of(batch.covariate.values) if batch.covariate else 1, f"sd_{batch.label}"
        if batch.size == 1:
            return self._priors.difference(batch.label, span)
        self.sds.append(self._script.parameter(name, self._priors.effects_sd(name, span)))
        return Prior(f"dnorm(0, {write_name(self.sds[-1])})")

    def _by_level(self, batch: Batch, z: str) -> None:
        (factor,), x = batch.factors, batch.covariate
        count, effects = (
            len(factor.levels),
            write_name(self._script.name(f"{'b' if x else 'a'}_{batch.label}")),
        )
        self._script.definitions.append(
            f"vector[{factor.text}]:{effects} <<- "
            f"append_row({z} - sum({z})/({count} + sqrt({count})), -sum({z})/sqrt({count}))"
        )
        times = f"*{shifted(x.text, Predictor((x,), len(x.values)).centre)}" if x else ""
        self._script.addends.append(f"{effects}[{factor.text}]{times}")
        self.effects.append(self._script.rename(batch.label, effects))

    def _interaction(self, batch: Batch, z: str) -> None:
        elements = [f"{z}[{at + 1}]" for at in range(batch.size)]
        codes = product(*map(self._codes_of, batch.factors))
        self._script.addends += [
            "*".join([item, *parts]) for item, parts in zip(elements, codes, strict=True)
        ]
        if len(batch.cells) * batch.size <= _MOST_REPORTED:
            self.effects += [
                self._script.report(
                    f"{batch.label}[{cell}]", weighted(zip(row.round(12), elements, strict=True))
                )
                for cell, row in zip(batch.cells, batch.basis, strict=True)
            ]

    def _codes_of(self, factor: Factor) -> list[str]:
        """Define a factor's basis as columns of data, and give their names."""
        if factor.label not in self._codes:
            count = len(factor.levels)
            shared = f"ifelse({factor.test(count - 1)[1:-1]}, 1/sqrt({count}), 1/({count} + sqrt({count})))"
            names = [write_name(self._script.name(f"{factor.label}_{at + 1}")) for at in range(count - 1)]
            self._script.definitions += [
                f"{name} <- {factor.test(at)} - {shared}" for at, name in enumerate(names)
            ]
            self._codes[factor.label] = names
        return self._codes[factor.label]
