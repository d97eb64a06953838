"""A small table of results, which becomes cells or a DataFrame. Worksheet calls never import pandas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayes_xl import limits
from bayes_xl.immutable import immutable
from bayes_xl.table.cells import Block, Cell

if TYPE_CHECKING:
    import pandas as pd

_NOT_FINITE = {"inf": "Inf", "-inf": "-Inf", "nan": None}


@immutable
class Frame:
    headers: Sequence[str]  # may repeat
    columns: Sequence[Any] | np.ndarray  # an array or a list for each header
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, columns: dict[str, Any], notes: Sequence[str] = ()) -> Self:
        return cls(list(columns), list(columns.values()), notes)

    @classmethod
    def record(cls, **values: Cell) -> Self:
        """A table of one row."""
        return cls(list(values), [[value] for value in values.values()])

    def __getitem__(self, header: str) -> Any:
        return self.columns[self.headers.index(header)]

    def __len__(self) -> int:
        return len(self.columns[0])

    def block(self) -> Block:
        """The header row, then the rows."""
        refuse_oversized(len(self), len(self.columns))
        if isinstance(self.columns, np.ndarray) and np.isfinite(self.columns).all():
            return [list(self.headers), *self.columns.T.tolist()]
        return [list(self.headers), *map(list, zip(*map(_cells, self.columns), strict=True))]

    def to_pandas(self, indexed: bool = False) -> "pd.DataFrame":
        """Convert to a DataFrame. With `indexed`, the first column is the index. Notes go to `attrs`."""
        import pandas as pd

        if isinstance(self.columns, np.ndarray):
            frame = pd.DataFrame(self.columns.T, copy=False)
        else:
            frame = pd.DataFrame(dict(enumerate(self.columns)))
        if indexed:
            frame = frame.set_index(0).rename_axis(self.headers[0])
        frame.columns = list(self.headers[indexed:])
        frame.attrs["notes"] = list(self.notes)
        return frame

    def to_series(self) -> "pd.Series":
        """The one row of a record."""
        return self.to_pandas().iloc[0].rename(None)


def _cells(column: Any) -> list[Cell]:
    """Convert a column to cells.

    No sheet holds an infinity, such as the log likelihood of an impossible point, or an undefined sd.
    """
    if isinstance(column, np.ndarray):
        if column.dtype.kind != "f" or np.isfinite(column).all():
            return column.tolist()
        column = column.tolist()
    return [_NOT_FINITE.get(str(cell), cell) if isinstance(cell, float) else cell for cell in column]


def refuse_oversized(rows: int, columns: int, remedy: str = "Ask for fewer rows or columns.") -> None:
    """Refuse a table that no sheet could hold, before any work goes into it."""
    limits.refuse_above(rows, limits.SHEET_ROWS - 2, "The result has {} rows", remedy)
    limits.refuse_above(columns, limits.SHEET_COLUMNS, "The result has {} columns", remedy)
    limits.refuse_above(rows * columns, limits.SPILL_CELLS, "The result has {} cells", remedy)


def percent(fraction: float) -> str:
    """'5.5%'."""
    return f"{100 * fraction:.6g}%"
