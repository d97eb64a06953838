"""Quantiles and highest-density intervals, of draws and of weighted points."""

import numpy as np

from bayes_xl.posterior.frame import Frame, percent
from bayes_xl.posterior.points import Sample
from bayes_xl.posterior.selection import order_statistics

Piece = tuple[float, float]

_ROUNDING = 1e-12  # of a sum of weights
_SLICES = 2000  # of equal mass, when looking for a posterior's separate peaks


def tails(prob: float) -> tuple[float, float]:
    return (1 - prob) / 2, (1 + prob) / 2


def quantiles(sample: Sample, probs: np.ndarray | tuple[float, ...]) -> np.ndarray:
    """Compute quantiles, as (probs, quantities).

    They are type 7, as PERCENTILE.INC, for draws, and the first point that reaches each probability for
    weighted points.
    """
    if sample.has_gaps:
        return np.hstack([quantiles(sample.column(at), probs) for at in range(len(sample.labels))])
    if sample.weights is None:
        found = draw_quantiles(sample.values.T, probs)
    else:
        marginals = (marginal(column, sample.weights) for column in sample.values.T)
        found = np.array([x[_reaching(np.cumsum(mass), np.asarray(probs))] for x, mass in marginals]).T
    return np.where(np.isnan(sample.values).any(axis=0), np.nan, found)  # a definition may lack a value


def draw_quantiles(rows: np.ndarray, probs: np.ndarray | tuple[float, ...]) -> np.ndarray:
    """Compute each row's type-7 quantiles, as (probs, rows)."""
    position = np.asarray(probs) * (rows.shape[-1] - 1)
    found = order_statistics(
        rows, np.column_stack([np.floor(position), np.ceil(position)]).astype(int).ravel()
    )
    below, above = found[:, ::2], found[:, 1::2]
    with np.errstate(all="ignore"):  # infinite draws
        return np.where(below == above, below, below + (above - below) * (position % 1)).T


def interval(sample: Sample, prob: float) -> Frame:
    """Equal tails."""
    return interval_frame(sample.labels, quantiles(sample, tails(prob)), prob)


def interval_frame(labels: tuple[str, ...], ends: np.ndarray, prob: float) -> Frame:
    return Frame(["parameter", *map(percent, tails(prob))], [list(labels), *ends])


def hpdi(sample: Sample, prob: float) -> Frame:
    """The shortest window of draws. On a grid, the highest-density set, with a row for each piece."""
    rows = [
        (label, float(low), float(high))
        for at, label in enumerate(sample.labels)
        for low, high in _densest(sample, sample.column(at).values[:, 0], prob)
    ]
    headers = ["parameter", f"lower {percent(prob)}", f"upper {percent(prob)}"]
    return Frame(headers, [list(column) for column in zip(*rows, strict=True)])


def marginal(column: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, and the weight of each."""
    x, which = np.unique(column, return_inverse=True)
    return x, np.bincount(which, weights)


def even_step(x: np.ndarray) -> float | None:
    """The step of sorted distinct values that lie on one evenly spaced grid, with or without gaps."""
    if len(x) < 2 or not np.isfinite(x).all():
        return None
    gaps = np.diff(x)
    if gaps.min() * 10 * len(x) < x[-1] - x[0]:
        return None
    steps = gaps / gaps.min()
    return float(gaps.min()) if np.allclose(steps, np.round(steps), rtol=1e-4, atol=0) else None


def _reaching(cumulative: np.ndarray, probs: np.ndarray) -> np.ndarray:
    return np.minimum(np.searchsorted(cumulative, probs - _ROUNDING), len(cumulative) - 1)


def _densest(sample: Sample, column: np.ndarray, prob: float) -> list[Piece]:
    if np.isnan(column).any():
        return [(np.nan, np.nan)]
    if sample.weights is None:
        ordered = np.sort(column)
        span = min(max(round(len(ordered) * prob), 1), len(ordered) - 1)
        with np.errstate(all="ignore"):
            first = np.argmin(ordered[span:] - ordered[: len(ordered) - span])
        return [(ordered[first], ordered[first + span])]
    x, mass = marginal(column, sample.weights)
    if sample.on_grid and (step := even_step(x)):
        heaviest = np.sort(mass)[::-1]
        level = heaviest[_reaching(np.cumsum(heaviest), np.array(prob))]
        return _runs(x[mass >= level * (1 - 1e-9)], step)
    window = _shortest_window(x, mass, prob)
    pieces = _peaks(x, mass, prob)
    # Noise splits a flat top into pieces too, but then they save no length.
    if len(pieces) > 1 and sum(high - low for low, high in pieces) < 0.97 * (window[1] - window[0]):
        return pieces
    return [window]


def _runs(x: np.ndarray, step: float) -> list[Piece]:
    return [(run[0], run[-1]) for run in np.split(x, np.flatnonzero(np.diff(x) > 1.5 * step) + 1)]


def _shortest_window(x: np.ndarray, mass: np.ndarray, prob: float) -> Piece:
    cumulative = np.cumsum(mass)
    needed = cumulative - mass + prob
    starts = np.flatnonzero(needed <= 1 + _ROUNDING)
    ends = _reaching(cumulative, needed[starts])
    with np.errstate(all="ignore"):
        best = np.argmin(x[ends] - x[starts])
    return x[starts[best]], x[ends[best]]


def _peaks(x: np.ndarray, mass: np.ndarray, prob: float) -> list[Piece]:
    """Cut the posterior into slices of equal mass, and keep the narrowest."""
    from scipy.ndimage import gaussian_filter1d

    if len(x) < _SLICES / 10 or not np.isfinite(x).all():
        return []
    edges = np.interp(np.linspace(0, 1, _SLICES + 1), np.cumsum(mass) - mass / 2, x)
    widths = gaussian_filter1d(np.diff(edges), sigma=_SLICES / 250, mode="nearest")
    narrowest = np.sort(np.argsort(widths)[: max(round(prob * _SLICES), 1)])
    return [(edges[int(first)], edges[int(last) + 1]) for first, last in _runs(narrowest, 1)]
