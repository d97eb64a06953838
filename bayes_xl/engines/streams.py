"""Random number streams, each keyed by a seed and by what its numbers are for.

With the seed alone, two unrelated fits would get the same random numbers, and their draws would be
correlated. A key is made of values, never of places or spellings, so equal inputs give equal numbers in
every host.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from bayes_xl.engines.options import Options
from bayes_xl.errors import DataError
from bayes_xl.model import Model
from bayes_xl.table import Column, Table, label_key

Key = str | int | bytes | np.ndarray | Table | None

_MOST_HASHED = 50_000  # of an array's numbers, evenly spread. Unrelated data differ among those

_contents: WeakKeyDictionary[Model, bytes] = WeakKeyDictionary()


def generator(seed: int, *key: Key) -> np.random.Generator:
    """Start the stream of this seed and key. Streams with different keys are independent."""
    return np.random.default_rng([seed, int.from_bytes(_digest(key))])


def for_fit(model: Model, options: Options, purpose: str, *more: Key) -> np.random.Generator:
    """Start a stream that belongs to one model, its data and one purpose, such as "chains".

    `more` has whatever else the numbers are for, such as the new rows of a prediction.
    """
    if model not in _contents:
        text = "\n".join("".join(line.split()) for line in model.program.lines)
        _contents[model] = _digest([text, model.data])
    bounds = repr(sorted((name, *map(float, ends)) for name, ends in options.constraints.items()))
    return generator(options.seed, _contents[model], options.prior_only, bounds, purpose, *more)


def _digest(key: Iterable[Key]) -> bytes:
    digest = hashlib.sha256()
    for part in key:
        if isinstance(part, Table):
            content = _digest(_values_of(part))
        elif isinstance(part, np.ndarray):
            content = _leading_bits(part)
        else:
            content = part if isinstance(part, bytes) else str(part).encode(errors="replace")
        digest.update(len(content).to_bytes(8))
        digest.update(content)
    return digest.digest()


def _values_of(table: Table) -> Iterator[Key]:
    """List what a table's cells mean, so that the text "1,5" in a CSV file counts as the number 1.5."""
    for name in sorted(table.names, key=str.casefold):
        if name in table.columns:
            yield from _meaning_of(table.columns[name])
        else:
            yield table.extras[name].values


def _meaning_of(column: Column) -> list[Key]:
    with suppress(DataError):
        return [column.numbers()]
    with suppress(DataError):
        codes, names = column.labels()
        return [codes, *map(label_key, names)]
    return [column.cells.values]  # it has an error, so no model reads it


def _leading_bits(array: np.ndarray) -> bytes:
    """Round off the last digits, which differ between programs that write the same number to a file."""
    values = np.asarray(array, float).ravel()
    values = values[:: len(values) // _MOST_HASHED + 1]
    if not np.isfinite(values).all():
        values = np.nan_to_num(values, nan=np.pi)
    with np.errstate(over="ignore"):
        numbers = np.concatenate([values[:1], values])
        numbers[1:] -= values[:1]  # these gaps keep the digits that tell timestamps apart
    numbers += 0.0  # which turns -0 into 0
    for part, cut in ((numbers[:1].view("<u8"), 12), (numbers[1:].view("<u8"), 28)):
        part += 2 ** (cut - 1)
        part >>= cut
    return numbers.tobytes()
