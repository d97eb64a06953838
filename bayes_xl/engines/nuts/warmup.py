"""Adaptation in windows. The chains pool their draws, and stop once a fresh window finds nothing to mend."""

import math
from typing import NamedTuple

import numpy as np

from bayes_xl.engines.nuts import transition, watch
from bayes_xl.engines.nuts.chains import Chains, Run
from bayes_xl.engines.nuts.probes import Probes

Array = np.ndarray

_SETTLING = 15  # draws a chain that only leave the start behind
_POOLED_WINDOW = 160  # draws of all chains together in the first window
_LEAST_WINDOW = 40
_EARLY_DEPTH = 6  # until the metric has been fitted, long trajectories are wasted
_MOST_DRAWS = 1000  # that one estimate uses
MANY_DIMENSIONS = 200
_CHEAP_DRAW = 16  # leapfrog steps, or 3 times a normal's; a dearer posterior repays a longer warm-up
_PATIENCE = 300


class WarmUp(NamedTuple):
    draws: int  # that each chain took
    is_hopeless: bool = False  # it was cut short, as the chains were getting nowhere
    has_collapsed: bool = False  # they had run into a spike as narrow as rounding
    probes: Probes | None = None  # from the last two windows, if it ended because it had adapted
    path_length: float = math.inf  # the mean in the last window, in the metric's standard deviations


def warm_up(chains: Chains, most: int, acceptance: float, may_stop_early: bool) -> WarmUp:
    """Tune the step size, the metric and the coordinates, for up to `most` draws a chain."""
    window = max(_LEAST_WINDOW, _POOLED_WINDOW // len(chains.rngs))
    used, separations, earlier = 0, [], None

    def tune(length: int, max_depth: int | None = None) -> Run:
        nonlocal used
        used += length
        return chains.tune(length, acceptance, max_depth, span=((used - length) / most, used / most))

    if most >= _SETTLING + 2 * window:
        tune(_SETTLING, _EARLY_DEPTH)
        earlier = adapt(chains, tune(window, _EARLY_DEPTH))
    while used < most:
        # The last window tunes only the step size, so leave room for it.
        left = most - used
        run = tune(
            left if left < 2 * _LEAST_WINDOW else window if left >= 2 * window else left - _LEAST_WINDOW
        )
        if used == most:
            break
        if may_stop_early and watch.has_collapsed(run):
            return WarmUp(used, is_hopeless=True, has_collapsed=True)
        separations.append(watch.separation(run))
        if may_stop_early and separations[-1] < 1 and (probes := _if_adapted(chains, run, used)):
            path_length = float(run.column(transition.LEAPFROGS).mean() * chains.step)
            return WarmUp(
                used, probes=earlier.followed_by(probes) if earlier else probes, path_length=path_length
            )
        if may_stop_early and watch.is_going_nowhere(chains, separations):
            return WarmUp(used, is_hopeless=True)
        watch.restart_stuck(chains, run)
        earlier = adapt(chains, run)
        window = min(window + window // 2, _MOST_DRAWS)
    return WarmUp(used)


def adapt(chains: Chains, run: Run) -> Probes:
    """Fit the hierarchies' pseudo-likelihoods and the metric to the draws of `run`. Returns those it used."""
    points, earlier = _thinned(run), chains.coordinates
    size = points.shape[2]
    if size >= MANY_DIMENSIONS and chains.step >= 0.5 * normal_step(size):
        # The Hessian's metric may be right already, and a few hundred draws would only blur it.
        probes = Probes.at(earlier.density, points)
        if probes.mismatch(chains.metric) < _tolerable_mismatch(size):
            return probes
    if earlier.pseudo:
        pooled = points.reshape(-1, size)
        chains.coordinates = earlier.refitted(pooled, np.minimum(pooled.std(axis=0), 1.0))
        moved = chains.coordinates.carried(np.vstack([pooled, chains.positions]), earlier)
        points, chains.positions = moved[: len(pooled)].reshape(points.shape), moved[len(pooled) :]
    probes = Probes.at(chains.coordinates.density, points)
    chains.metric = probes.metric(chains.metric)
    return probes


def _tolerable_mismatch(size: int) -> float:
    """The factor by which the metric may be out. The worst of many coordinates is further out by chance."""
    return max(1.35, 1 + 0.2 * math.log10(size))


def normal_step(size: int) -> float:
    """About the step size that suits a standard normal."""
    return 1.3 * size**-0.22


def _if_adapted(chains: Chains, run: Run, used: int) -> Probes | None:
    """Probe draws that the metric wasn't fitted to. None if it misfits them, or more warm-up would pay."""
    size = run.positions.shape[2]
    cheap = max(_CHEAP_DRAW, 3 * math.pi / normal_step(size))
    if run.column(transition.LEAPFROGS).mean() >= cheap and used < _PATIENCE:
        return None
    probes = Probes.at(chains.coordinates.density, _thinned(run))
    return probes if probes.mismatch(chains.metric) < _tolerable_mismatch(size) else None


def _thinned(run: Run) -> Array:
    return run.positions[:, :: -(-len(run.pooled) // _MOST_DRAWS)]
