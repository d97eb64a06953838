"""The default tests as worksheet functions: a t-test, a correlation and a table of counts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayes_xl.errors import DataError
from bayes_xl.functions.arguments import coerce
from bayes_xl.functions.spec import Argument, FunctionSpec, Given, Kind
from bayes_xl.sheet.source import Source
from bayes_xl.table import Column
from bayes_xl.table.cells import Block

if TYPE_CHECKING:  # every worksheet call loads this module, so the rest waits until it is needed
    from bayes_xl.regression.hypotheses.result import DefaultTest


def t_test_of(columns: list[Column], options: Given) -> "DefaultTest":
    from bayes_xl.regression.hypotheses.options import TestOptions
    from bayes_xl.regression.hypotheses.samples import read_samples
    from bayes_xl.regression.hypotheses.t_test import t_test

    chosen = TestOptions.read(coerce.optional(options), "paired", "groups", "alternative", "mu", "width")
    return t_test(read_samples(columns, chosen.paired, chosen.totals, chosen.groups), chosen)


def correlation_of(columns: list[Column], options: Given) -> "DefaultTest":
    from bayes_xl.regression.hypotheses.correlation import correlation_test
    from bayes_xl.regression.hypotheses.options import TestOptions
    from bayes_xl.regression.hypotheses.samples import read_samples

    chosen = TestOptions.read(coerce.optional(options), "alternative", "width")
    return correlation_test(read_samples(columns, True, chosen.totals), chosen)


def association_of(counts: Given, options: Given) -> "DefaultTest":
    from bayes_xl.functions.arguments.counts import table_of_counts
    from bayes_xl.regression.hypotheses.contingency import contingency_test
    from bayes_xl.regression.hypotheses.options import TestOptions

    chosen = TestOptions.read(coerce.optional(options), "sampling", "concentration")
    table, notes = table_of_counts(coerce.filled(counts, "counts"), chosen.totals)
    return contingency_test(table, chosen, notes)


def _of_lists(
    test: Callable[[list[Column], Given], "DefaultTest"],
    x: Given,
    y: Given,
    options: Given,
    book: Source | None,
) -> Block:
    from bayes_xl.functions.arguments.summaries import without_summary_formulas

    if y is not None and y.origin is None and y.shape == (1, 1):
        raise DataError('"y" must be a list. Options come third, as in BAYESTTEST(A1:A9, , "mu=100").')
    given = {"x": x} if y is None else {"x": x, "y": y}
    read = [without_summary_formulas(coerce.filled(cells, name), name, book) for name, cells in given.items()]
    whole = _below_titles([column for column, _ in read])
    # A list of labels has a heading if the numbers beside it have one.
    headed = [bool(len(column) and column.words[0]) for column in whole]
    has_words = [bool(column.words[1:].any()) for column in whole]
    for column in whole:
        _refuse_year_on_top(column)
    columns = [
        replace(column.take(np.arange(1, len(column))), name=column.shown(0))
        if (all(headed) if words else heading)
        else column
        for column, heading, words in zip(whole, headed, has_words, strict=True)
    ]
    found = test(columns, options)
    return (
        replace(found, notes=(*(note for _, notes in read for note in notes), *found.notes)).table().block()
    )


def _below_titles(columns: list[Column]) -> list[Column]:
    """Start whole columns at their headings, where those follow a blank row and no number is above them."""
    size = min(map(len, columns))
    blank, words, has_no_number = np.ones((3, size), bool)
    for column in columns:
        blank &= column.blank[:size]
        words &= column.words[:size]
        has_no_number &= (column.blank | column.words)[:size]
    starts = np.flatnonzero(blank[:-1] & (words & np.logical_and.accumulate(has_no_number))[1:]) + 1
    return [column.take(np.arange(starts[-1], len(column))) for column in columns] if starts.size else columns


def _refuse_year_on_top(column: Column) -> None:
    """Refuse a first cell that reads as a year and lies far from the rest, since it may be their heading."""
    if len(column) < 4 or column.words.any():
        return
    first, rest = column.values[0], column.values[1:][~column.blank[1:]]
    if first in range(1900, 2101) and rest.size and np.abs(rest - first).min() > np.ptp(rest):
        raise DataError(
            f"The {first:.0f} in {column.place(0)} may be a heading. Leave it out of the range if it is, "
            "or else put a word above it as the heading."
        )


_X = Argument("x", "A column or row of numbers, with or without its heading.", Kind.RANGE)
_test = partial(FunctionSpec, group="Default tests", table=True)


def _options(example: str) -> Argument:
    return Argument(
        "options", f'A text such as "{example}", or a two-column range.', Kind.RANGE, optional=True
    )


FUNCTIONS = (
    _test(
        name="BAYESTTEST",
        summary="A t-test of one sample, pairs or two samples. Spills the Bayes factor, which favours a "
        "difference when above 1, the difference in standard deviations with its interval, and a sentence.",
        arguments=(
            _X,
            Argument(
                "y", "The second sample, or the name of each x's group, of two.", Kind.RANGE, optional=True
            ),
            _options("paired=TRUE, alternative=greater, mu=0"),
        ),
        run=partial(_of_lists, t_test_of),
        slow=True,
        uses_book=True,
        example='=BAYESTTEST(A1:A21, B1:B21, "paired=TRUE")',
    ),
    _test(
        name="BAYESCORREL",
        summary="A test of Pearson's correlation. Spills the Bayes factor, which favours a correlation when "
        "above 1, the correlation with its interval, and a sentence.",
        arguments=(
            _X,
            replace(_X, name="y", help="The other number of each pair."),
            _options("alternative=greater"),
        ),
        run=partial(_of_lists, correlation_of),
        slow=True,
        uses_book=True,
        example="=BAYESCORREL(A1:A33, B1:B33)",
    ),
    _test(
        name="BAYESCROSSTAB",
        summary="A test of association in a table of counts. Spills the Bayes factor, which favours an "
        "association when above 1, the odds ratio or Cramér's V with its interval, and a sentence.",
        arguments=(
            Argument("counts", "The counts, alone or with their headers, labels and totals.", Kind.RANGE),
            _options("sampling=rows"),
        ),
        run=lambda counts, options: association_of(counts, options).table().block(),
        example="=BAYESCROSSTAB(A1:D4)",
    ),
)
