"""The kernel that eliminates a small graph's nodes one by one, each time the one with the fewest links."""

import numpy as np

from bayes_xl.engines.jit import inner, kernel

Array = np.ndarray

_PAIRS, _FOURS, _EIGHTS, _BYTES = (np.uint64(int(digits * 8, 16)) for digits in ("55", "33", "0f", "01"))
_ONE = np.uint64(1)


@inner
def _bit(node: int) -> np.uint64:
    return _ONE << np.uint64(node & 63)


@inner
def _count_bits(word: np.uint64) -> int:
    word -= word >> _ONE & _PAIRS
    word = (word & _FOURS) + (word >> np.uint64(2) & _FOURS)
    return int((word + (word >> np.uint64(4)) & _EIGHTS) * _BYTES >> np.uint64(56))


@kernel
def eliminate_all(
    starts: Array,
    linked: Array,
    most_updates: float,
    bits: Array,
    degrees: Array,
    columns: tuple[Array, Array, Array],
) -> int:
    """List each pivot, its column's length and that column's rows. Returns how many rows, or -1 if too dear.

    The graph comes in compressed rows, with each node linked to itself. `bits` is 0, with a row for each.
    """
    (pivots, lengths, rows), size, filled = columns, len(degrees), 0
    for node in range(size):
        degrees[node] = starts[node + 1] - starts[node]
        for other in linked[starts[node] : starts[node + 1]]:
            bits[node, other >> 6] |= _bit(other)
    for turn in range(size):
        least = size * (size + 1)
        for node in range(size):
            least = min(least, degrees[node] * size + node)
        length, pivot = least // size, least % size
        most_updates -= length * (length - 1) / 2
        if (length - 1) ** 3 / 6 > most_updates + 1 or filled + length > len(
            rows
        ):  # its neighbours all link up
            return -1
        pivots[turn], lengths[turn], degrees[pivot], first = pivot, length, size + 1, filled
        for at in range(bits.shape[1]):
            word = bits[pivot, at]
            while word:
                rows[filled] = 64 * at + _count_bits(~word & word - _ONE)
                filled, word = filled + 1, word & word - _ONE
        for node in rows[first:filled]:
            if node != pivot:
                count = -1
                for at in range(bits.shape[1]):
                    bits[node, at] |= bits[pivot, at]
                    count += _count_bits(bits[node, at])
                bits[node, pivot >> 6] ^= _bit(pivot)
                degrees[node] = count
    return filled
