"""The grid that a user gives, as text such as "mu=198.6:208.6:100" or as four columns of cells."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayes_xl import limits
from bayes_xl.engines import elements
from bayes_xl.errors import OptionError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.model import Model
from bayes_xl.table.cells import Cell, CellError, Range
from bayes_xl.table.numerals import plain_number

_FORM = 'Write each parameter as name=from:to:points, as in "mu=0:10:101, sigma=1:3:51".'
_DIGITS = 14
_ENTRY = re.compile(r"(?:`[^`]*`|\[[^\[\]]*\]|[^,;\n])+")  # commas may stand inside a name
_DECIMAL_COMMA = re.compile(r"[=:]\s*[-+]?\d+,\d+\s*:")


@immutable
class Axis:
    label: str
    first: float
    last: float
    points: int

    @property
    def step(self) -> float:
        return (self.last - self.first) / max(self.points - 1, 1)

    def ticks(self) -> np.ndarray:
        """The axis's values. The fourth of 0:1:11 is 0.3 itself, so that "p <= 0.3" includes it."""
        ticks = np.linspace(self.first, self.last, self.points)
        largest = max(abs(self.first), abs(self.last)) or 1.0
        with np.errstate(all="ignore"):
            short = ticks.round(_DIGITS - 1 - math.floor(math.log10(largest)))
        return np.where(np.abs(short - ticks) <= 4 * math.ulp(largest), short, ticks)

    def __str__(self) -> str:
        name = self.label if re.fullmatch(r"[\w.]+(\[[\w ,]+\])?", self.label) else f"`{self.label}`"
        first, last = (repr(end).removesuffix(".0") for end in (self.first, self.last))
        return f"{name}={first}:{last}:{self.points}"


def read_axes(grid: str | Range, model: Model) -> list[Axis]:
    """An axis for each element of each parameter, in the order given. A vector's name covers all of it."""
    for quantity in model.parameters:
        if quantity.kind not in ("real", "ordered"):
            raise OptionError(
                f'"{quantity.name}" is a {quantity.kind}, whose elements can\'t vary one by one on a grid. '
                "Leave the grid out, and one is chosen."
            )
    typed = _from_cells(grid) if isinstance(grid, Range) else _from_text(grid)
    axes: dict[str, Axis] = {}
    for axis in typed:
        for label in _elements(axis.label, model):
            if label in axes:
                raise OptionError(f'The grid gives "{label}" twice. Remove one.')
            axes[label] = replace(axis, label=label)
    if absent := [label for label in elements.labels(model.parameters) if label not in axes]:
        raise OptionError(
            f'The grid has no range for {listing(absent)}. Add "{absent[0]}=from:to:points", '
            "or leave the grid out, and one is chosen."
        )
    remedy = "Use fewer points for each parameter, leave the grid out, or use ULAM."
    limits.refuse_above(size(list(axes.values())), limits.GRID_POINTS, "The grid has {} points", remedy)
    return list(axes.values())


def size(axes: Sequence[Axis]) -> int:
    return math.prod(axis.points for axis in axes)


def _elements(name: str, model: Model) -> Sequence[str]:
    known: dict[str, Sequence[str]] = {label: (label,) for label in elements.labels(model.parameters)}
    known |= {quantity.name: quantity.labels for quantity in model.parameters}
    if name in known:
        return known[name]
    loose = [key for key in known if _folded(key) == _folded(name)]
    if len(loose) == 1:
        return known[loose[0]]
    remedy = suggest(name, known) or f" The parameters are {listing(elements.labels(model.parameters))}."
    raise OptionError(f'The grid names "{name}", which is no parameter of the model.{remedy}')


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


def _from_text(text: str) -> Iterator[Axis]:
    if comma := _DECIMAL_COMMA.search(text):
        raise OptionError(
            f'The grid has a decimal comma in "{comma[0].strip("=:")}". Use a point, or give the grid as '
            "four columns of cells: name, from, to, points."
        )
    for entry in filter(None, map(str.strip, _ENTRY.findall(text))):
        name, equals, numbers = entry.rpartition("=")
        if not equals or numbers.count(":") != 2:
            raise OptionError(f'The grid can\'t be read at "{entry}". {_FORM}')
        yield _axis(name, numbers.split(":"), f'In the grid, "{entry}"')


def _from_cells(cells: Range) -> Iterator[Axis]:
    has_begun = False
    for down, row in enumerate(cells.rows):
        filled = {across: cell for across, cell in enumerate(row) if cell is not None and str(cell).strip()}
        for across, cell in filled.items():
            if isinstance(cell, CellError):
                raise OptionError(f"The grid has {cell} in {cells.place(down, across)}. Mend that cell.")
        if not filled:
            continue
        name, *numbers = filled.values()
        place = f"In the grid, the row at {cells.place(down, min(filled))}"
        if all("=" in str(cell) for cell in filled.values()) or len(row) == 1:
            yield from _from_text("\n".join(map(str, filled.values())))
        elif not has_begun and all(math.isnan(plain_number(str(cell))) for cell in numbers):
            continue  # a title or the headers
        elif len(numbers) == 3:
            yield _axis(str(name), numbers, place)
        else:
            raise OptionError(f"{place} needs four cells: name, from, to, points.")
        has_begun = True


def _axis(name: str, cells: Sequence[Cell], place: str) -> Axis:
    first, last, points = numbers = [plain_number(str(cell)) for cell in cells]
    for cell, number in zip(cells, numbers, strict=True):
        if not math.isfinite(number):
            raise OptionError(f'{place} has "{str(cell).strip()}" where a number belongs. {_FORM}')
    if not points.is_integer() or points < (1 if first == last else 2):
        raise OptionError(
            f"{place} asks for {points:g} points. The last number counts the points and is no step: "
            "give a whole number of 2 or more."
        )
    if not 0 < last - first < math.inf and not (first == last and points == 1):
        raise OptionError(f"{place} runs from {first:g} to {last:g}. Put the lower end first.")
    return Axis(name.replace("`", "").strip(), first, last, int(points))
