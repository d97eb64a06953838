"""The inputs of a translated sheet: its UNCERTAIN calls, and the cells that a fit may change."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from bayes_xl import distributions
from bayes_xl.distributions import Distribution, values
from bayes_xl.errors import OptionError, suggest
from bayes_xl.immutable import immutable
from bayes_xl.sheet.translation.operations import where_valid
from bayes_xl.sheet.translation.terms import Term

T = TypeVar("T")


@immutable(eq=False)
class Unknown:
    """The detail of an INPUT term. With neither a family nor a posterior, it has a flat prior."""

    family: Distribution | None = None  # the term's operands are its arguments
    posterior: Callable[[int, int], np.ndarray] | None = None  # its draws, given their number and a seed
    source: str = ""  # where a posterior comes from, for the model's text
    present: float | None = None  # the value that the sheet calculates with, if that is not a family's median
    ordinal: int = 0  # among the inputs of one formula


def read_family(name: str) -> Distribution:
    """The proper scalar family with this name, in any case."""
    family = distributions.find(name.strip().lower())
    if family is None:
        known = [family.name for family in distributions.FAMILIES.values() if family.proper]
        remedy = suggest(name, known) or ' Name one such as "dnorm", "dpert" or "dunif", or point at a fit.'
        raise OptionError(f'There is no distribution "{name}".{remedy}')
    if not family.proper:
        raise OptionError(f"{family.name} has no draws. For a flat prior in FITSHEET, type a plain number.")
    return family


def bound(family: Distribution, given: Sequence[T | None]) -> list[T | float]:
    """UNCERTAIN's arguments after the family's name, with a default for each that is left out or blank."""
    named = {argument.name: value for argument, value in zip(family.arguments, given, strict=False)}
    extra = [value for value in given[len(named) :] if value is not None]
    if extra:
        raise OptionError(f"{family.signature} has no further argument. Remove the last.")
    return family.bind([], {name: value for name, value in named.items() if value is not None})


def quantile(family: Distribution, probability: Any, arguments: Sequence[Any]) -> np.ndarray:
    """Evaluate a family's quantile, with NaN where the arguments are not valid."""
    return where_valid(family, values.quantile, probability, *arguments)


def present_value(term: Term, arguments: Sequence[Any], block: slice) -> np.ndarray:
    """An input's value in the sheet, as an array of one draw."""
    unknown: Unknown = term.detail
    if unknown.present is not None:
        return np.array([unknown.present])
    assert unknown.family
    return quantile(unknown.family, np.array([0.5]), arguments)
