"""A model's data: columns of one length, and extras of any shape."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np

from bayes_xl.errors import DataError, listing
from bayes_xl.immutable import immutable
from bayes_xl.table import numerals, python_data
from bayes_xl.table.cells import Cell, CellError, Range
from bayes_xl.table.column import Cells, Column, show
from bayes_xl.table.extras import Extra, extra_from_range
from bayes_xl.table.layout import lay_out
from bayes_xl.table.totals import AS_OPTION, TotalsChoice, without_totals


@immutable(eq=False)
class Table:
    rows: int = 0
    columns: dict[str, Column] = field(default_factory=dict)
    extras: dict[str, Extra] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was left out, for the status
    headerless: bool = False  # one column of numbers with no header, here named y
    top: int = 0  # the line under the header
    duplicated: frozenset[str] = frozenset()  # headers that can't be used, as several columns have them
    titles: dict[str, str] = field(default_factory=dict)  # texts above the header, and why each is no column

    @classmethod
    def empty(cls) -> "Table":
        return cls()

    @classmethod
    def from_range(
        cls,
        cells: Range,
        are_scenarios: bool = False,
        totals: TotalsChoice | None = None,
        how: str = AS_OPTION,
    ) -> "Table":
        """The table in a range, without its totals. A doubtful totals row is refused unless `totals` says."""
        layout = lay_out(cells)
        if layout.columns and not len(layout.columns[0]):
            headers = listing(f'"{column.name}"' for column in layout.columns)
            raise DataError(f"The data have a header ({headers}) and no rows. Include the rows under it.")
        columns, notes = without_totals(layout.columns, totals, how, are_scenarios)
        return replace(
            cls._of(columns),
            notes=(*layout.notes, *notes),
            headerless=layout.headerless,
            top=layout.top,
            titles=layout.titles,
        )

    @classmethod
    def from_python(
        cls, data: Any, are_scenarios: bool = False, totals: TotalsChoice | None = None
    ) -> "Table":
        """The table in a DataFrame, or in a mapping that may also hold numbers, vectors and matrices."""
        if data is None or isinstance(data, Table):
            return data or cls()
        if isinstance(data, Range):
            return cls.from_range(data, are_scenarios, totals)
        columns, extras = python_data.split(data)
        columns, notes = without_totals(columns, totals, are_scenarios=are_scenarios)
        return replace(cls._of(columns), extras={extra.name: extra for extra in extras}, notes=tuple(notes))

    @classmethod
    def _of(cls, columns: Sequence[Column]) -> "Table":
        counts = Counter(column.name for column in columns)
        return cls(
            len(columns[0]) if columns else 0,
            {column.name: column for column in columns if column.name},
            duplicated=frozenset(name for name, count in counts.items() if count > 1),
        )

    @property
    def names(self) -> list[str]:
        return [*self.columns, *self.extras]

    @property
    def header_advice(self) -> str:
        """A sentence for a message, if the top row looks like data."""
        is_data = any(numerals.is_value(name) for name in self.columns)
        return " If those are data, include the header row, as in Table1[#All]." * is_data

    def find(self, name: str) -> Column | Extra | None:
        """The exact name, or else the one that differs only in case and spacing."""
        known: dict[str, Column | Extra] = {**self.columns, **self.extras}
        wanted = show(name)
        matches = (
            [wanted] if wanted in known else [key for key in known if key.casefold() == wanted.casefold()]
        )
        if len(matches) > 1:
            choices = listing(f'"{match}"' for match in matches)
            raise DataError(
                f'"{name}" could be any of the columns {choices}. Spell it exactly as one of them.'
            )
        if matches and matches[0] in self.duplicated:
            raise DataError(f'More than one column has the header "{matches[0]}". Rename all but one.')
        if not matches and wanted in self.titles:
            raise DataError(self.titles[wanted])
        return known[matches[0]] if matches else None

    def take(self, rows: Any) -> "Table":
        """The rows at these positions, or where this mask is true."""
        picked = np.arange(self.rows)[rows]
        columns = {name: column.take(picked) for name, column in self.columns.items()}
        return replace(self, rows=len(picked), columns=columns)

    def only(self, names: Iterable[str]) -> "Table":
        wanted = set(names)
        columns = {name: column for name, column in self.columns.items() if name in wanted}
        extras = {name: extra for name, extra in self.extras.items() if name in wanted}
        return replace(self, columns=columns, extras=extras)

    def with_extra(self, name: str, value: Any) -> "Table":
        """Add a named value, which is a range, a number or an array."""
        name = show(name)
        if name in self.columns:
            raise DataError(f'The data already have a column "{name}". Give the added value another name.')
        read = extra_from_range if isinstance(value, Range) else python_data.extra_from_python
        return replace(self, extras=self.extras | {name: read(name, value)})

    def with_extras(self, named: Mapping[str, Any]) -> "Table":
        table = self
        for name, value in named.items():
            table = table.with_extra(name, value)
        return table

    def with_column(self, name: str, values: Any) -> "Table":
        """Adds or replaces a column. A `Column` keeps its places."""
        is_column = isinstance(values, Column)
        column = replace(values, name=name) if is_column else python_data.column_from_python(name, values)
        if self.columns and len(column) != self.rows:
            raise DataError(f'"{name}" has {len(column):,} values, but the data have {self.rows:,} rows.')
        columns = self.columns | {name: column}
        return replace(self, rows=len(column), columns=columns, duplicated=self.duplicated - {name})

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The values without their places, in arrays that need no pickling."""
        index = {
            "rows": self.rows,
            "headerless": self.headerless,
            "columns": {name: column.cells.distinct for name, column in self.columns.items()},
            "extras": {name: extra.labels for name, extra in self.extras.items()},
        }
        text = json.dumps(index, default=lambda error: {"code": error.code})
        arrays = [column.cells.values for column in self.columns.values()]
        arrays += [extra.values for extra in self.extras.values()]
        numbered = {f"values{position}": array for position, array in enumerate(arrays)}
        return {"index": np.frombuffer(text.encode("ascii"), np.uint8), **numbered}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Table":
        index = json.loads(arrays["index"].tobytes())
        values = (arrays[f"values{position}"] for position in range(len(arrays)))
        columns = {
            name: Column.of(
                name, Cells(next(values), None if distinct is None else tuple(map(_cell, distinct)))
            )
            for name, distinct in index["columns"].items()
        }
        extras = {
            name: Extra(name, next(values), labels and tuple(labels))
            for name, labels in index["extras"].items()
        }
        return cls(index["rows"], columns, extras, headerless=index["headerless"])


def _cell(stored: Any) -> Cell:
    return CellError(stored["code"]) if isinstance(stored, dict) else stored
