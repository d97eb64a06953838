"""The arms of an A/B test of amounts, from a table with a row for each visitor."""

import re

import numpy as np

from bayes_xl.errors import DataError, OptionError
from bayes_xl.regression import headers
from bayes_xl.regression.ab import layouts
from bayes_xl.regression.ab.arms import (
    Arms,
    column_named,
    columns_of,
    control_first,
    reading_text,
    refuse_first,
)
from bayes_xl.regression.ab.options import ABOptions, written
from bayes_xl.regression.ab.readings import arm_columns
from bayes_xl.table import Column
from bayes_xl.table.cells import Range
from bayes_xl.table.totals import without_totals

_FORM = "A test of amounts needs a row for each visitor, with the arm and the amount, which may be 0."
_VISITOR = re.compile(r"visitor|user|customer", re.IGNORECASE)
_GOOD_PART = 0.1


def read_amounts(cells: Range, options: ABOptions) -> Arms:
    layout, chosen = layouts.upright(cells), options.columns
    if "events" in chosen or chosen.get("trials", "1") != "1":
        raise OptionError(f"With value, leave out the options events and trials. {_FORM}")
    columns, notes = without_totals(columns_of(layout), options.totals)
    if chosen.get("arm", "").casefold() == layouts.HEADERS:
        columns = layouts.stacked(columns)
    value = column_named("value", chosen["value"], columns)
    others = [column for column in columns if column is not value]
    arm = column_named("arm", chosen["arm"], others) if "arm" in chosen else _only_arm(others, value)
    refuse_first(arm.blank, arm, "Put a name there, or leave that row out.")
    codes, names = arm.labels()
    if len(names) == len(arm):
        raise DataError(f"Each arm has a single row, which can't show how much the amounts vary. {_FORM}")
    if "trials" not in chosen:
        _refuse_other_rows([column for column in others if column is not arm])
    numbers = _amounts(value)
    order = control_first(names, range(len(names)))
    amounts = tuple(numbers[(codes == at) & (numbers > 0)] for at in order)
    return Arms(
        tuple(names[at] for at in order),
        np.array([len(each) for each in amounts], float),
        np.bincount(codes)[order].astype(float),
        reading_text({"arm": arm.name, "value": value.name}, columns, [arm, value]),
        (*layout.notes, *notes, *_deciding_amount(value, numbers, codes)),
        value.name,
        amounts,
    )


def _deciding_amount(value: Column, numbers: np.ndarray, codes: np.ndarray) -> list[str]:
    """Name the largest amount, if it is a good part of its arm's total and puts that arm in the lead."""
    row, sums, sizes = int(numbers.argmax()), np.bincount(codes, numbers), np.bincount(codes)
    arm, rest = codes[row], sums - numbers[row] * (np.arange(len(sums)) == codes[row])
    if numbers[row] < _GOOD_PART * sums[arm] or (sums / sizes).argmax() == (rest / sizes).argmax():
        return []
    return [
        f"The {value.shown(row)} in {value.place(row)} alone decides which arm is highest. Check that "
        "amount, or cap all amounts alike."
    ]


def _only_arm(columns: list[Column], value: Column) -> Column:
    found = arm_columns(columns, headers.roles([column.name for column in columns]))
    if len(found) == 1:
        return found[0]
    texts = (f'"{written({"arm": column.name, "value": value.name})}"' for column in found or columns)
    raise DataError(
        f"The headers don't settle which column is the arm. Put it in the options: {' or '.join(texts)}. "
        "If each arm has a column of its own, give arm=columns, value=cells."
    )


def _refuse_other_rows(columns: list[Column]) -> None:
    """Refuse rows that may be sums over many visitors, or a visitor's several orders."""
    role = headers.roles([column.name for column in columns])
    visitors = [c for c in columns if role[c.name] == "id" and _VISITOR.search(c.name)]
    doubts = [f'"{c.name}" has repeats' for c in visitors if len(np.unique(c.cells.values)) < len(c)]
    if not visitors:
        counts = (c for c in columns if role[c.name] == "trials" and (c.counts > 1).any())
        doubts += [f'"{column.name}" may count several visitors in a row' for column in counts]
    if doubts:
        raise DataError(f"{doubts[0]}. {_FORM} If that is what the rows are, add trials=1 to the options.")


def _amounts(column: Column) -> np.ndarray:
    numbers = column.numbers()
    refuse_first(np.isnan(numbers), column, "Put 0 there if there was no amount, or leave that row out.")
    refuse_first(numbers < 0, column, "An amount can't be negative. Take a refund off the order it is for.")
    if not numbers.any():
        raise DataError(f'"{column.name}" is 0 in every row, so there are no amounts to compare.')
    return numbers
