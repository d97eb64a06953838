"""A first formula for a form, from the columns that the user has chosen."""

import numpy as np

from bayes_xl.errors import DataError
from bayes_xl.immutable import immutable
from bayes_xl.language import write_name
from bayes_xl.regression.design.outcome import MOST_CATEGORIES
from bayes_xl.regression.headers import IDENTIFIER
from bayes_xl.table import Column, Table
from bayes_xl.table.cells import Range
from bayes_xl.table.roles import Roles

_MOST_SUGGESTED = 9
_MOST_FIXED_LEVELS = 8
_MOST_CROSSED = 2


@immutable
class ColumnOffer:
    """A column as a form lists it."""

    name: str
    explainable: bool  # it holds numbers, or a few labels
    suggested: bool  # its box starts ticked, as it doesn't just name the rows


def offer_columns(data: Range) -> list[ColumnOffer]:
    """List the columns that vary. Which of them to explain is never guessed."""
    offers: list[ColumnOffer] = []
    for column in _table(data).columns.values():
        if (values := _distinct(column)) > 1:
            names_rows = values > len(column) / 2 if column.is_text else IDENTIFIER.fullmatch(column.name)
            has_room = sum(offer.suggested for offer in offers) < _MOST_SUGGESTED
            has_categories = values == 2 or (values <= MOST_CATEGORIES and not names_rows)
            is_explainable = not column.is_text or has_categories
            offers.append(ColumnOffer(column.name, is_explainable, has_room and not names_rows))
    return offers


def propose_regression(data: Range, roles: Roles) -> dict[str, str]:
    """Write a formula in which a factor with many levels is a group, and choose the family."""
    outcome, predictors = roles.columns(_table(data))
    terms = [
        f"(1 | {write_name(column.name)})"
        if column.is_text and _distinct(column) > _MOST_FIXED_LEVELS
        else write_name(column.name)
        for column in predictors
    ]
    return {"formula": _formula(outcome, terms), "family": _family(outcome)}


def propose_anova(data: Range, roles: Roles) -> dict[str, str]:
    """Write a formula that crosses the first two factors, and adds the other columns."""
    outcome, predictors = roles.columns(_table(data))
    crossed = [column for column in predictors if column.is_text][:_MOST_CROSSED]
    terms = [" * ".join(write_name(column.name) for column in crossed)] if crossed else []
    terms += [write_name(column.name) for column in predictors if column not in crossed]
    return {"formula": _formula(outcome, terms)}


def _family(outcome: Column) -> str:
    if outcome.is_text:
        return "binomial" if _distinct(outcome) == 2 else "categorical"
    return "binomial" if np.isin(outcome.numbers()[~outcome.blank], (0, 1)).all() else "gaussian"


def _table(data: Range) -> Table:
    return Table.from_range(data, totals="drop")  # the fit will ask about a doubtful row


def _formula(outcome: Column, terms: list[str]) -> str:
    return f"{write_name(outcome.name)} ~ {' + '.join(terms) or 1}"


def _distinct(column: Column) -> int:
    """Count a column's different values. One that can't be read has none."""
    try:
        return len(column.labels().names if column.is_text else np.unique(column.numbers()[~column.blank]))
    except DataError:
        return 0
