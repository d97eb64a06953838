"""The arms of an A/B test, from the one reading of its table that the options and headers leave."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from math import prod

import numpy as np

from bayes_xl import limits
from bayes_xl.errors import DataError, OptionError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.regression.ab import layouts
from bayes_xl.regression.ab.options import ABOptions, written
from bayes_xl.regression.ab.readings import Reading, readings
from bayes_xl.table import Column
from bayes_xl.table.cells import Range
from bayes_xl.table.layout import Layout
from bayes_xl.table.totals import without_totals

_CONTROL = re.compile(r"control|baseline|original|current|old|placebo", re.I)
_NAMES_CONTROL = re.compile(rf"{_CONTROL.pattern}|.*\b(?:control|ctrl|baseline|placebo)\b.*", re.I)
_FORMS = (
    "Give a row for each arm with its name, successes and trials, or a row for each trial with its arm and "
    "a 0 or 1. For an amount from each visitor, such as revenue, name its column with the option value."
)
_MOST_LISTED = 6  # readings


@immutable
class Arms:
    """Each arm's counts, with the control first."""

    names: tuple[str, ...]
    successes: np.ndarray
    trials: np.ndarray
    reading: str = ""  # which columns were read, and which were not
    notes: tuple[str, ...] = ()  # which rows were left out
    value: str = ""  # in a test of amounts, their header
    amounts: tuple[np.ndarray, ...] = ()  # and each arm's amounts above 0, which are its successes


def columns_of(layout: Layout) -> list[Column]:
    """Take the columns that hold anything, which must be two or more with different headers."""
    columns = [column for column in layout.columns if not column.blank.all()]
    if len(columns) < 2:
        raise DataError(f"An A/B test needs two columns or more. {_FORMS}")
    names = [column.name for column in columns]
    if twice := [name for name in names if names.count(name) > 1]:
        raise DataError(f'More than one column has the header "{twice[0]}". Rename all but one.')
    return columns


def read_arms(cells: Range, options: ABOptions) -> Arms:
    layout = layouts.upright(cells)
    columns = columns_of(layout)
    found: list[Arms] = []
    listed: list[Reading] = []
    possible: list[Reading] = []
    for table in layouts.candidates(columns, options.columns):
        kept, notes = without_totals(table, options.totals or "drop")
        chosen = {role: [*_terms(role, text, kept)[0], None][0] for role, text in options.columns.items()}
        confirmed = [each | options.columns for each in islice(readings(kept, chosen, True), _MOST_LISTED)]
        if confirmed and notes:
            without_totals(table, options.totals)  # a doubt matters only in the form that is read
        found += [_arms(each, kept, (*layout.notes, *notes)) for each in confirmed]
        listed += confirmed
        others = (each | options.columns for each in readings(kept, chosen, False))
        fitting = (each for each in others if not np.greater(*_by_row(each, kept)).any())
        possible += islice(fitting, 0 if found else _MOST_LISTED)
    if len({(arms.names, *arms.successes, *arms.trials) for arms in found}) == 1:
        return found[0]
    if not (texts := [f'"{written(each)}"' for each in listed or possible]):
        names = listing(column.name for column in columns)
        raise DataError(f"None of the columns {names} can be read as events out of trials. {_FORMS}")
    raise DataError(
        "The headers don't settle how to read this table. Put the reading that you mean in the options: "
        f"{' or '.join(texts)}{', or the like' * (len(texts) >= _MOST_LISTED)}."
    )


def _terms(role: str, text: str, columns: list[Column]) -> list[list[Column]]:
    """An option's value as a sum of products of columns. That of trials=1 is one empty product."""
    if (role, text) == ("trials", "1"):
        return [[]]
    is_one = role == "arm" or any(column.name.casefold() == text.casefold() for column in columns)
    terms = [[text]] if is_one else [[x.strip(" `") for x in term.split("*")] for term in text.split("+")]
    return [[column_named(role, name, columns) for name in term] for term in terms]


def column_named(role: str, name: str, columns: list[Column]) -> Column:
    """Find the column that an option names, in any case."""
    known = {c.name.casefold(): c for c in columns} | {c.name: c for c in columns}
    if name.casefold() not in known:
        headers = [column.name for column in columns]
        remedy = suggest(name, headers) or f" The columns are {listing(headers)}."
        raise OptionError(f'The option {role} names "{name}", which is no column.{remedy}')
    return known[name if name in known else name.casefold()]


def _by_row(reading: Reading, columns: list[Column]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's events and trials."""
    sums = [_terms(role, reading[role], columns) for role in ("events", "trials")]
    ones = np.ones(len(columns[0]))
    events, trials = (sum((prod((c.counts for c in term), start=ones) for term in x), 0 * ones) for x in sums)
    is_outcome = all(layouts.is_logical(column) for term in sums[0] for column in term)
    return events * trials if is_outcome else events, trials


def _arms(reading: Reading, columns: list[Column], notes: tuple[str, ...]) -> Arms:
    used = [(role, c) for role, text in reading.items() for term in _terms(role, text, columns) for c in term]
    for role, column in used:
        is_count = (column.counts >= 0) & (column.counts - column.counts.round() == 0)
        wanted = "a name there" if role == "arm" else "a count there, which is a whole number and no rate"
        refuse_first(
            column.blank if role == "arm" else ~is_count, column, f"Put {wanted}, or leave that row out."
        )
    (events, trials), first, rows = _by_row(reading, columns), dict(used[::-1]), len(columns[0])
    refuse_first(events > trials, first["events"], f"That is more than its trials, in {written(reading)}.")
    codes, names = np.arange(rows), tuple(f"arm {row + 1}" for row in range(rows))
    if "arm" in first:
        codes, names = first["arm"].labels()
    order = control_first(names, range(len(names)) if rows > len(names) else codes.tolist())
    tallies = np.bincount(codes, events)[order], np.bincount(codes, trials)[order]
    text = reading_text(reading, columns, [column for _, column in used])
    return Arms(tuple(names[at] for at in order), *tallies, text, notes)


def control_first(names: Sequence[str], order: Iterable[int]) -> list[int]:
    """Check the number of arms, and move any whose name makes it the control to the front."""
    if len(names) < 2:
        raise DataError(f"An A/B test needs two arms or more, and the data have {len(names)}. {_FORMS}")
    limits.refuse_above(len(names), limits.AB_TEST_ARMS, "The test has {} arms", _FORMS)
    return sorted(
        order, key=lambda at: (not _CONTROL.fullmatch(names[at]), not _NAMES_CONTROL.fullmatch(names[at]))
    )


def reading_text(reading: Reading, columns: list[Column], used: list[Column]) -> str:
    """Say which columns were read, and which were not."""
    unused = listing(f'"{c.name}"' for c in columns if all(c is not column for column in used))
    return f"Read as {written(reading)}." + f" Not used: {unused}." * bool(unused)


def refuse_first(is_wrong: np.ndarray, column: Column, remedy: str) -> None:
    """Refuse the first wrong cell of a column, if there is one."""
    for row in np.flatnonzero(is_wrong)[:1].tolist():
        remedy = getattr(column.cells[row], "message", "") or remedy  # a CSV file's doubt explains itself
        raise DataError(f'"{column.name}" is {column.shown(row) or "blank"} in {column.place(row)}. {remedy}')
