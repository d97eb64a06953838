"""A formula's variables, found in the data: numbers or factors, on the complete rows."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bayes_xl.errors import DataError, ModelError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.language import write_expression, write_name, write_text
from bayes_xl.language.expressions import PRECEDENCE
from bayes_xl.language.formula import Formula, walk
from bayes_xl.language.syntax import Binary, Call, Name, Node, Number, Unary
from bayes_xl.model import evaluate_data
from bayes_xl.table import Column, Table
from bayes_xl.table.layout import is_word

_LARGEST = 1e50  # so that products and their squares stay finite
_MOST_FRACTIONS = 12  # among a factor's labels
_FLAGS = {"true", "false", "yes", "no", "y", "n", "t", "f"}


@immutable
class Numeric:
    label: str  # as R names it
    text: str  # in the model language, safe to multiply by
    values: np.ndarray
    sources: frozenset[str]  # the headers that it is made from


@immutable
class Factor:
    label: str
    header: str
    codes: np.ndarray
    levels: tuple[str, ...]
    text: str  # in the model language, as an index

    def test(self, level: int) -> str:
        """Write the expression that is 1 in the rows that have the level, and otherwise 0."""
        return f"({self.text} == {write_text(self.levels[level])})"


def cell_codes(factors: Iterable[Factor]) -> np.ndarray:
    """Number each row's combination of levels, from 0 and without gaps."""
    first, *others = factors
    codes = first.codes
    for factor in others:
        codes = np.unique(codes * len(factor.levels) + factor.codes, return_inverse=True)[1]
    return codes


def spread_of(values: np.ndarray) -> float:
    """Give the sample sd, which is exactly 0 for a constant."""
    return float(values.std(ddof=1)) if values.min() < values.max() else 0.0


def rounded_to(value: float, spread: float) -> float:
    return round(value, 2 - math.floor(math.log10(spread))) if spread else value


def column_of(name: str, table: Table) -> Column:
    found = table.find(name)
    if not isinstance(found, Column):
        remedy = (
            suggest(name, table.columns) or f" The columns are {listing(table.columns)}.{table.header_advice}"
        )
        raise ModelError(f'The formula names "{name}", but the data have no such column.{remedy}')
    return found


def columns_in(nodes: Iterable[Node], table: Table) -> list[Column]:
    names = (part.name for node in nodes for part in walk(node) if isinstance(part, Name))
    found = (column_of(name, table) for name in names if not _is_pi(name, table))
    return list({column.name: column for column in found}.values())


def complete_rows(formula: Formula, table: Table) -> tuple[Table, list[str]]:
    """Drop each row with a blank in any of the formula's columns, as R does, and give a note on them."""
    if not table.rows:
        raise DataError("The data have no rows. Point at a table, with its headers and the rows under them.")
    columns = columns_in(formula.variables, table)
    used = table.only(column.name for column in columns)
    gaps = [column for column in columns if column.blank.any()]
    if not gaps:
        return used, []
    dropped = np.any([column.blank for column in gaps], axis=0)
    names = listing(f'"{column.name}"' for column in gaps)
    if dropped.all():
        raise DataError(f"Every row has a blank in one of {names}. Fill them, or leave a column out.")
    count, first = int(dropped.sum()), gaps[0].place(int(gaps[0].blank.argmax()))
    rows = "1 row with a blank was" if count == 1 else f"{count:,} rows with blanks were"
    return used.take(~dropped), [
        f"{table.rows - count:,} rows were used: {rows} dropped ({names}; see {first})."
    ]


def label_of(node: Node) -> str:
    return node.text if isinstance(node, Name) else write_expression(node).replace("`", "")


def read_variable(node: Node, table: Table) -> Numeric | Factor:
    if isinstance(node, Call) and node.function in ("factor", "as.factor"):
        return read_factor(node, table)
    if isinstance(node, Name) and _holds_labels(column_of(node.name, table)):
        return read_factor(node, table)
    return read_numeric(node, table)


def read_factor(node: Node, table: Table) -> Factor:
    inner = node.arguments[0] if isinstance(node, Call) and node.function.endswith("factor") else node
    if not isinstance(inner, Name):
        raise ModelError(f'"{node.text}" must name one column to serve as labels. Work it out in the sheet.')
    column = column_of(inner.name, table)
    name = write_name(column.name)
    is_numeric = not _holds_labels(column)
    return Factor(label_of(node), column.name, *column.labels(), f"factor({name})" if is_numeric else name)


def read_numeric(node: Node, table: Table) -> Numeric:
    columns = columns_in([node], table)
    if not columns:
        raise ModelError(f'"{node.text}" uses no column. Remove it from the formula.')
    expression = _in_model_language(node, table)
    if isinstance(expression, Name):
        values = columns[0].numbers()
    else:
        values = evaluate_data(write_expression(expression), table)
    if not np.isfinite(values).all():
        row = int(np.isfinite(values).argmin())
        raise DataError(
            f'"{node.text}" has no value where {columns[0].name} is {columns[0].shown(row)}, in '
            f"{columns[0].place(row)}. Change the formula, or leave such rows out."
        )
    if np.abs(values).max() > _LARGEST:
        place = columns[0].place(int(np.abs(values).argmax()))
        raise DataError(f'"{node.text}" is beyond {_LARGEST:g} at {place}. Use larger units, or its log.')
    text = write_expression(expression, PRECEDENCE["%*%"])
    return Numeric(label_of(node), text, values, frozenset(column.name for column in columns))


def _holds_labels(column: Column) -> bool:
    """Tell whether a column is a factor. Numbers with a slip or two aren't, so that the slip gets named."""
    if column.cells.distinct is None:
        return False
    codes, names = column.labels()
    if not column.is_text:
        return {name.casefold() for name in names} <= _FLAGS
    if sum("." in name and not is_word(name) for name in names) > _MOST_FRACTIONS:
        return False  # measurements, however many of them read "<0.5"
    words = len(np.unique(codes[column.words]))
    return len(names) - words < 5 * words or column.words.mean() > 0.25


def _is_pi(name: str, table: Table) -> bool:
    return name == "pi" and table.find(name) is None


def _in_model_language(node: Node, table: Table) -> Node:
    """Rewrite an expression with exact headers, the value of pi, and no I()."""
    match node:
        case Name(name):
            return Number(math.pi) if _is_pi(name, table) else Name(column_of(name, table).name)
        case Unary(_, operand):
            return replace(node, operand=_in_model_language(operand, table))
        case Binary(_, left, right):
            return replace(node, left=_in_model_language(left, table), right=_in_model_language(right, table))
        case Call(function, arguments):
            inner = tuple(_in_model_language(argument, table) for argument in arguments)
            return inner[0] if function == "I" else Call(function, inner)
    return node
