"""A formula's left side: checked against its family, and measured on the scale of the link."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayes_xl.distributions.arrays import special
from bayes_xl.errors import DataError, ModelError, OptionError, listing
from bayes_xl.immutable import immutable
from bayes_xl.language import write_expression, write_name
from bayes_xl.language.syntax import Binary, Call, Name, Node
from bayes_xl.regression.choices import LEVELS_EXAMPLE
from bayes_xl.regression.design.variables import (
    Factor,
    Numeric,
    columns_in,
    read_factor,
    read_numeric,
    read_variable,
)
from bayes_xl.regression.families import Family
from bayes_xl.regression.writing.script import weighted
from bayes_xl.table import Table, label_key
from bayes_xl.table.numerals import POINT, readings

MOST_CATEGORIES = 50


@immutable
class Outcome:
    """What a formula explains, row by row."""

    label: str
    text: str  # in the model language
    values: np.ndarray
    is_column: bool
    trials: Numeric | None = None
    levels: tuple[str, ...] = ()  # of an ordinal outcome
    notes: tuple[str, ...] = ()
    categories: Factor | None = None  # of an unordered outcome
    ended: Numeric | None = None  # of a duration: 1 where it has ended, and 0 where it is censored
    errors: Numeric | None = None  # known standard errors

    @property
    def sizes(self) -> np.ndarray:
        return np.ones(len(self.values)) if self.trials is None else self.trials.values


def read_outcome(node: Node, family: Family, table: Table, order: Sequence[str]) -> Outcome:
    """Read and check a formula's left side. `order` has any labels that the user listed, lowest first."""
    if order and family.name not in ("ordinal", "binomial"):
        raise OptionError('The option levels orders the labels of an outcome. Give the family "ordinal".')
    if order:
        factor = _in_order(read_factor(node, table), order, table)
        return _ranks(factor) if family.name == "ordinal" else _two_labels(factor, family, table)
    if isinstance(node, Call) and node.function == "cbind":
        return _counts(node, family, table)
    if family.name == "categorical":
        factor = read_factor(node, table)
        _check_categories(factor, family.name)
        return Outcome(factor.header, write_name(factor.header), factor.codes + 1.0, True, categories=factor)
    if family.name == "ordinal":
        return _ordinal(read_factor(node, table))
    variable = read_variable(node, table)
    if isinstance(variable, Factor) and (isinstance(node, Call) or table.columns[variable.header].is_text):
        return _two_labels(variable, family, table)
    number = read_numeric(node, table)
    check_values(number, node, family, table)
    return Outcome(number.label, number.text, number.values, isinstance(node, Name))


def on_link_scale(outcome: Outcome, family: Family) -> np.ndarray:
    """Give the linear predictor that would fit each row of a continuous outcome exactly."""
    y = outcome.values
    if family.name == "beta":
        return {"logit": special().logit(y), "probit": special().ndtri(y), "cloglog": np.log(-np.log1p(-y))}[
            family.link
        ]
    if family.name == "lognormal" or family.link == "log":
        return np.log(np.maximum(y, 1e-3 * np.abs(y).mean()) if family.name == "gaussian" else y)
    return y


def check_values(outcome: Numeric, node: Node, family: Family, table: Table) -> None:
    """Refuse an outcome that the family can't have."""
    y = outcome.values
    is_amount = (y >= 0, "a number, 0 or more.") if family.zeros else (y > 0, "a number above 0.")
    is_count = (y >= 0) & (y % 1 == 0)
    holds, needs = {
        "binomial": (
            (y == 0) | (y == 1),
            "0 or 1. For counts, write cbind(yes, no); for two other codes, factor(y).",
        ),
        "poisson": (is_count, "a whole number, 0 or more. For a rate, model the count with an offset()."),
        "negative binomial": (is_count, "a whole number, 0 or more."),
        **dict.fromkeys(("gamma", "lognormal"), is_amount),
        **dict.fromkeys(("weibull", "exponential"), (y > 0, "a time above 0. For a 0, give half a unit.")),
        "beta": ((y > 0) & (y < 1), "a share strictly between 0 and 1."),
    }.get(family.base.name, (np.ones(len(y), bool), ""))
    if not holds.all():
        row = int(holds.argmin())
        place = columns_in([node], table)[0].place(row)
        raise DataError(
            f'"{outcome.label}" is {y[row]:.15g} in {place}, but the {family.name} family needs {needs}'
        )
    if family.zeros and (y.all() or len(np.unique(y[y > 0])) < 2):
        raise DataError(
            f'The {family.name} family needs "{outcome.label}" to have zeros and several other values. '
            f'Use "{family.base.name if y.all() else "binomial"}".'
        )
    if y.min() == y.max() and family.name not in ("binomial", "poisson", "negative binomial"):
        raise DataError(
            f'"{outcome.label}" is {y[0]:.15g} in every row used, so there is no variation to explain. '
            "Give more rows, or another outcome."
        )


def _counts(node: Call, family: Family, table: Table) -> Outcome:
    if family.name != "binomial":
        raise ModelError(f'"{node.text}" counts successes and failures. Give the family "binomial".')
    if len(node.arguments) != 2 or node.named:
        raise ModelError(f'"{node.text}" should have two columns, as in cbind(yes, no).')
    first, second = node.arguments
    yes, no = read_numeric(first, table), read_numeric(second, table)
    for part, given in ((yes, first), (no, second)):
        if (wrong := (part.values < 0) | (part.values % 1 != 0)).any():
            row = int(wrong.argmax())
            raise DataError(
                f'"{part.label}" is {part.values[row]:.15g} at {columns_in([given], table)[0].place(row)}, '
                "but cbind(yes, no) takes whole numbers, 0 or more."
            )
    # With cbind(yes, n - yes), new rows need only n.
    is_rest = isinstance(second, Binary) and second.operator == "-" and second.right == first
    total = second.left if isinstance(second, Binary) and is_rest else Binary("+", first, second)
    trials = read_numeric(total, table) if columns_in([total], table) else None
    trials = trials or Numeric("", write_expression(total), yes.values + no.values, frozenset())
    return Outcome(yes.label, yes.text, yes.values, isinstance(first, Name), trials)


def _two_labels(factor: Factor, family: Family, table: Table) -> Outcome:
    if family.name == "binomial" and len(factor.levels) == 2:
        label = f"{factor.header} = {factor.levels[1]}"
        note = f'The model is of the chance that {factor.header} is "{factor.levels[1]}".'
        return Outcome(label, factor.test(1), factor.codes.astype(float), False, notes=(note,))
    column = table.columns[factor.header]
    row = int(column.words.argmax())
    raise DataError(
        f'The outcome "{factor.header}" has labels, such as "{column.shown(row)}" in {column.place(row)}. '
        'It must be numbers, two labels with the family "binomial", ranks with "ordinal", or any labels with '
        '"categorical".'
    )


def _in_order(factor: Factor, order: Sequence[str], table: Table) -> Factor:
    """Put a factor's levels in the given order, passing over any label that no row has."""
    positions = {label_key(label): at for at, label in enumerate(order)}
    for code, level in enumerate(factor.levels):
        if label_key(level) not in positions:
            place = table.columns[factor.header].place(int((factor.codes == code).argmax()))
            raise DataError(
                f'"{factor.header}" is "{level}" in {place}, but the option levels has only '
                f"{listing(order)}. Add it there, or mend the cell."
            )
    ranking = np.argsort([positions[label_key(level)] for level in factor.levels])
    levels = tuple(factor.levels[code] for code in ranking)
    return replace(factor, codes=ranking.argsort()[factor.codes], levels=levels)


def _ordinal(factor: Factor) -> Outcome:
    if any(readings(level)[POINT] is None for level in factor.levels):
        raise DataError(
            f'The order of the labels of "{factor.header}" ({listing(factor.levels, 7)}) is unknown. '
            f"List them in the options {LEVELS_EXAMPLE}."
        )
    _check_categories(factor)
    return Outcome(factor.header, write_name(factor.header), factor.codes + 1.0, True, levels=factor.levels)


def _ranks(factor: Factor) -> Outcome:
    _check_categories(factor)
    label, ranks = f"{factor.header} rank", list(enumerate(factor.levels, 1))
    text = weighted((rank, factor.test(rank - 1)) for rank, _ in ranks)
    note = f"The ranks are {', '.join(f'{rank} for {level}' for rank, level in ranks)}."
    return Outcome(label, text, factor.codes + 1.0, False, levels=factor.levels, notes=(note,))


def _check_categories(factor: Factor, family: str = "ordinal") -> None:
    if not 2 <= len(factor.levels) <= MOST_CATEGORIES:
        raise DataError(
            f'The {family} family needs 2 to {MOST_CATEGORIES} categories, and "{factor.header}" has '
            f"{len(factor.levels):,}. Choose another family."
        )
