"""A chart that still holds its numbers, before a page gives them cells."""

import math
from typing import Literal

import numpy as np

from bayes_xl.immutable import immutable
from bayes_xl.reports.layout.numbers import format_for
from bayes_xl.reports.layout.sheets import Axis


@immutable
class Curve:
    """Becomes a `Series`. NaN leaves a gap. Curves that share one `x` array share its column."""

    name: str
    x: np.ndarray
    y: np.ndarray
    color: str
    line_width: float = 0
    marker: Literal["none", "circle", "square"] = "none"
    marker_size: int = 5
    point_labels: tuple[str, ...] = ()
    translucent: bool = False


@immutable
class Plot:
    title: str
    x: Axis
    y: Axis
    curves: tuple[Curve, ...]
    kind: Literal["scatter", "column"] = "scatter"
    legend: bool = False
    rows: int = 16  # its height on the sheet
    wide: bool = False  # takes the room of two
    label_characters: int = 0  # of the longest label that stands to the left of the plot


def axis_over(title: str, *values: np.ndarray | float) -> Axis:
    """An axis that covers the values and ends on round numbers. Left alone, Excel would often start at 0."""
    numbers = np.concatenate([np.ravel(part) for part in values]).astype(float)
    numbers = numbers[np.isfinite(numbers)]
    low, high = (float(numbers.min()), float(numbers.max())) if numbers.size else (0.0, 1.0)
    if high - low <= 1e-13 * abs(high):
        margin = abs(high) / 10 or 1.0
        floor, ceiling = (0, 1) if 0 <= low <= 1 else (-math.inf, math.inf)  # it may be a probability
        low, high = max(low - margin, floor), min(high + margin, ceiling)
    is_long = not 1e-3 < max(abs(low), abs(high)) < 1e6 or high - low < 1e-3 * abs(high)
    step = _round_step((high - low) / (4 if is_long else 8))  # long numbers need room
    ends = [math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step]
    minimum, maximum = (float(f"{end:.15g}") for end in ends)
    # General suits any ticks, until the numbers get long, or steps of 0.2 from -0.6 reach 1.1E-16.
    ordinary = step >= 1e-4 and max(map(abs, ends)) < 1e4 and not (step < 1 and minimum < 0 <= maximum)
    number_format = "General" if ordinary else format_for(ends, step / 2, digits=1)
    return Axis(title, minimum, maximum, number_format, step=step)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= least * (1 - 1e-9))


def clipped(label: str, most: int = 40) -> str:
    """A label short enough for a chart."""
    return label if len(label) <= most else f"{label[: most - 9]}…{label[-8:]}"
