"""Values read as labels: index columns, `factor`, `interaction` and the sides of a text comparison."""

from collections.abc import Callable, Sequence

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import DataError, ModelError, listing, suggest
from bayes_xl.graph import Axis, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.lower.tensor import picked
from bayes_xl.model.mistakes import Mistake, blank_error
from bayes_xl.model.terms import Dimension, Labels
from bayes_xl.table import Column, label_key


@immutable
class Factor:
    """Lowered labels: the distinct ones, and each value's position among them."""

    codes: Expr  # unknown only where a column is simulated
    names: tuple[str, ...]
    place: Callable[[int], str] | None = None  # of a row

    def recoded(self, new_codes: Sequence[int]) -> Expr:
        """Replace each code by its entry in `new_codes`."""
        if self.codes.fixed:
            return g.data(np.array(new_codes, np.int64)[self.codes.value], self.codes.axes)
        axis = Axis(len(new_codes), g.Length.GROUPS)
        return picked(g.data(np.array(new_codes, float), (axis,)), {axis: self.codes})

    def mention(self, code: int) -> str:
        """Quote a label and say where it first stands, for a message."""
        where = f" in {self.place(int((self.codes.value == code).argmax()))}" if self.place else ""
        return f'"{self.names[code]}"{where}'


def of_column(column: Column, rows: Axis) -> Factor:
    codes, names = column.labels()
    if (codes < 0).any():
        raise blank_error(column, np.flatnonzero(codes < 0), "A label can't be imputed: fill it in.")
    return Factor(g.data(codes, (rows,)), names, column.place)


def of_numbers(numbers: Expr, place: Callable[[int], str] | None) -> Factor:
    values, codes = np.unique(numbers.value, return_inverse=True)
    names = tuple(label_key(float(value)) for value in values)
    return Factor(g.data(codes.reshape(numbers.value.shape), numbers.axes), names, place)


def of_unknown(numbers: Expr, names: tuple[str, ...]) -> Factor:
    """Read simulated numbers as the labels that they stand for. Any other number has no label."""
    codes = g.const(np.nan)
    for code, number in enumerate(numbers_of(names)):
        codes = g.where(g.equal(numbers, number), float(code), codes)
    return Factor(codes, names)


def interaction(parts: Sequence[Factor]) -> Factor:
    """Label the combinations that occur, ordered as in R, with the first part varying fastest."""
    rows = np.column_stack([part.codes.value for part in reversed(parts)])
    combinations, codes = np.unique(rows, axis=0, return_inverse=True)
    names = tuple(
        _joined([part.names[code] for part, code in zip(parts, combination[::-1], strict=True)])
        for combination in combinations.tolist()
    )
    return Factor(g.data(codes.ravel(), parts[0].codes.axes), names, parts[0].place)


def _joined(labels: list[str]) -> str:
    """Join labels by dots as in R, unless two pairs could then be one label, as 1.1 and 1.10 are."""
    dotted = ".".join(labels)
    is_clear = dotted.count(".") < len(labels) and as_number(dotted) is None
    return dotted if is_clear else ":".join(labels)


def group_names(term: Labels, factor: Factor) -> tuple[str, ...]:
    """Return labels that each get a parameter, refusing fractions, which are unlikely to be meant for it."""
    for code, name in enumerate(() if term.explicit else factor.names):
        if (number := as_number(name)) is not None and not number.is_integer():
            raise Mistake(
                f'"{term.origin.text}" is used as an index, but has {factor.mention(code)}. Use whole '
                f"numbers or text, or write factor({term.origin.text}) to make each value a group.",
                DataError,
            )
    return factor.names


def positions(factor: Factor, dim: Dimension, whole: str, target: str) -> Expr:
    """Find each label's position in `dim`, from 0. Messages quote the `whole` indexing and its `target`."""
    if factor.names == dim.labels and factor.codes.fixed:
        return factor.recoded(range(dim.size))
    found = [_position(name, dim) for name in factor.names]
    if -1 not in found:
        return factor.recoded(found)
    code = found.index(-1)
    if known := dim.labels or dim.headers:
        remedy = f"Its labels are {listing(known)}.{suggest(factor.names[code], known)}"
        if factor.place and dim.labels:
            remedy += f" For the labels of every column that indexes it, write its prior as {target} ~ ..."
    else:
        remedy = f"Its positions are 1 to {dim.size}. For other labels, size it by the index column instead."
    problem = f'"{whole}" asks for {factor.mention(code)}, which "{target}" lacks. {remedy}'
    raise Mistake(problem, DataError if factor.place else ModelError)


def _position(label: str, dim: Dimension) -> int:
    number, named = as_number(label), dim.position_of.get(label_key(label), -1)
    if dim.labels or number is None or named >= 0:
        return named
    return int(number) - 1 if number.is_integer() and 1 <= number <= dim.size else -1


def shared_codes(*factors: Factor) -> list[Expr]:
    """Code several factors alike, in the order in which their labels first come."""
    keys: dict[str, int] = {}
    return [f.recoded([keys.setdefault(label_key(name), len(keys)) for name in f.names]) for f in factors]


def as_number(label: str) -> float | None:
    try:
        return float(label) if label[-1:].isdigit() else None
    except ValueError:
        return None


def numbers_of(labels: Sequence[str]) -> np.ndarray:
    """The number that stands for each label: its own, or if any is text, its position from 1."""
    numbers = [as_number(label) for label in labels]
    return np.arange(1.0, len(numbers) + 1) if None in numbers else np.array(numbers, dtype=float)


def in_order(labels: Sequence[str]) -> tuple[str, ...]:
    """Sort the distinct labels: numbers in numeric order, then text in alphabetical order."""
    distinct = {label_key(label): label for label in reversed(labels)}

    def rank(key: str) -> tuple[float, str]:
        number = as_number(key)
        return (np.inf if number is None else number, key)

    return tuple(distinct[key] for key in sorted(distinct, key=rank))
