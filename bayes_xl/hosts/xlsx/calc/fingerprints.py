"""Checksums of the arrays that `calc` left in a file, to show later which cells a program wrote over.

Nothing else tells a spill's cached values from constants, and openpyxl even forgets that it spills.
"""

import base64
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from bayes_xl import limits
from bayes_xl.hosts.xlsx.file.memo import read_memo, write_memo
from bayes_xl.hosts.xlsx.file.package import Package
from bayes_xl.hosts.xlsx.file.rich_errors import plain_code
from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.grid import StoredFormula
from bayes_xl.sheet.spelling import as_stored
from bayes_xl.table.cells import Block, Cell, CellError

_MOST_RUNS = 256  # in an array with more cells, neighbours share a checksum
_LETTERS = 3  # of a run's checksum
_MILLISECONDS = 86_400_000  # in a day
_ENTRY = re.compile(r"([^,;]+),([^,;]+),([1-9][0-9]{0,6}),([1-9][0-9]{0,4}),(s?),([^,;]*)")


@immutable
class Fingerprint:
    formula: str  # its checksum
    size: tuple[int, int]
    spills: bool
    checksums: str

    def altered(self, block: Block) -> Iterator[tuple[int, int]]:
        """The filled cells, down and across, of each run that is no longer as it was."""
        width, length = len(block[0]), _run_length(block)
        for number, run in enumerate(_runs(block)):
            if _run_checksum(run) != self.checksums[number * _LETTERS : (number + 1) * _LETTERS]:
                cells = enumerate(run, 1 + number * length)
                yield from (divmod(place, width) for place, cell in cells if cell not in (None, ""))


def fingerprint(stored: StoredFormula, block: Block, spills: bool) -> Fingerprint:
    checksums = "".join(map(_run_checksum, _runs(block)))
    return Fingerprint(_formula_checksum(stored), (len(block), len(block[0])), spills, checksums)


class Fingerprints:
    """The checksums of arrays that an earlier `calc` left in the workbook."""

    def __init__(self, package: Package) -> None:
        entries = filter(None, map(_ENTRY.fullmatch, read_memo(package).split(";")))
        self._by_key = {
            key: Fingerprint(formula, (int(height), int(width)), bool(spills), checksums)
            for key, formula, height, width, spills, checksums in map(re.Match.groups, entries)
            if int(height) * int(width) <= limits.SPILL_CELLS
        }
        self._formulas = {each.formula for each in self._by_key.values()}
        self._by_size: defaultdict[tuple[int, int], set[Fingerprint]] = defaultdict(set)
        for each in self._by_key.values():
            self._by_size[each.size].add(each)

    def of(self, stored: StoredFormula, cached: Block) -> Fingerprint | None:
        """The fingerprint of the array that a formula filled, whose cells now hold `cached`."""
        if not self._by_key:
            return None
        found = self._by_key.get(_key(stored.cell))
        if stored.kind != "array":
            return found if found and stored.cell.sized(*found.size).fits else None
        formula, size = _formula_checksum(stored), (stored.extent.height, stored.extent.width)
        if found and found.size == size and (formula == found.formula or formula not in self._formulas):
            return found
        return None if stored.extent.is_cell else self._likeliest(formula, cached)

    def _likeliest(self, formula: str, cached: Block) -> Fingerprint | None:
        """Know an array that has moved, or whose sheet was renamed, by its formula or most of its cells."""
        checksums = [_run_checksum(run) for run in _runs(cached)]

        def likeness(each: Fingerprint) -> tuple[float, str]:
            same = sum(each.checksums.startswith(run, at * _LETTERS) for at, run in enumerate(checksums))
            return (each.formula == formula) + same / len(checksums), each.checksums

        best = max(self._by_size[len(cached), len(cached[0])], key=likeness, default=None)
        return best if best and likeness(best)[0] >= 0.5 else None


def store_fingerprints(package: Package, arrays: dict[Area, Fingerprint]) -> None:
    entries = (
        f"{_key(at)},{each.formula},{at.height},{at.width},{'s' * each.spills},{each.checksums}"
        for at, each in arrays.items()
    )
    write_memo(package, ";".join(entries))


def _key(extent: Area) -> str:
    return _checksum(f"{extent.sheet}!{extent.top},{extent.left}")


def _formula_checksum(stored: StoredFormula) -> str:
    return _checksum(as_stored(stored.text))


def _run_length(block: Block) -> int:
    return len(block) * len(block[0]) // _MOST_RUNS + 1


def _runs(block: Block) -> Iterator[list[Cell]]:
    """Row by row, without the formula's own cell."""
    cells, length = islice(chain.from_iterable(block), 1, None), _run_length(block)
    while run := list(islice(cells, length)):
        yield run


def _run_checksum(run: list[Cell]) -> str:
    return _checksum("\0".join(map(_lasting, run)))[:_LETTERS]


def _lasting(cell: Cell) -> str:
    """What openpyxl leaves of a value: it writes 16 digits, and takes "" for a blank.

    Any number may be shown as a time, which it rounds to a millisecond, and not always to the nearest.
    """
    if type(cell) is float or type(cell) is int:
        number = float(f"{cell:.16g}") + 0.0
        time = round(number * _MILLISECONDS, 0)
        return f"{(round(time, -3) if abs(time) > 1e6 else time) / _MILLISECONDS or number:.10g}"
    if isinstance(cell, CellError):
        return "'" + plain_code(cell.code)
    return "'" + ("" if cell is None else str(cell)[: limits.CELL_CHARACTERS])


def _checksum(text: str) -> str:
    number = zlib.crc32(text.encode("utf-8", "surrogatepass"))
    return base64.b64encode(number.to_bytes(4)).decode().rstrip("=")
