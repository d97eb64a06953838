"""Where a fit's rows lay in the table that was given, so that predictions can stay level with them."""

import numpy as np

from bayes_xl.engines.fit import Fit
from bayes_xl.engines.records import Record
from bayes_xl.immutable import immutable
from bayes_xl.posterior.frame import Frame
from bayes_xl.table import Table


@immutable
class FittedRows(Record):
    """Kept with a fit whose table had rows that it left out, or that it counts several times."""

    positions: np.ndarray  # for each line under the header, its first row in the fit, or -1
    rows: int  # of the fit


def gaps_between(given: Table, used: Table) -> tuple[FittedRows, ...]:
    """Make the record to attach to a fit, or none if every row was used once."""
    if not (given.columns and used.columns and used.rows):
        return ()
    every, kept = (next(iter(table.columns.values())).lines for table in (given, used))
    lines = np.arange(given.top, every[-1] + 1)
    if np.array_equal(lines, kept):
        return ()
    return (FittedRows(np.where(np.isin(lines, kept), np.searchsorted(kept, lines), -1), used.rows),)


def level_with_table(fit: Fit, predicted: Frame) -> Frame:
    """Give the predictions of a fit's own rows one row for each of the table's, empty if left out."""
    rows = fit.attached(FittedRows)
    if rows is None or rows.rows != len(predicted):
        return predicted
    columns = np.where(rows.positions < 0, np.nan, np.array(predicted.columns)[:, rows.positions])
    return Frame(predicted.headers, list(columns), predicted.notes)
