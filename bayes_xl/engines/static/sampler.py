"""Static HMC's trial, its choice of the number of steps, and the rules by which it leaves a fit to NUTS."""

import math
from dataclasses import replace

import numpy as np

from bayes_xl.engines.nuts import warmup
from bayes_xl.engines.nuts.chains import Chains, Run
from bayes_xl.engines.nuts.probes import Probes
from bayes_xl.engines.nuts.transition import ACCEPTANCE, DIVERGENT
from bayes_xl.engines.static import tails, transition
from bayes_xl.engines.static.skew import Skew

METHOD = "static Hamiltonian Monte Carlo"

# A normal's paths are circles. After a third of one, a draw's correlation with the last is -1/2. Means gain
# from that, and spreads and intervals are as good as with NUTS; nearer to half a circle, they would suffer.
# The less normal a posterior is, the more steps it takes, and the more its periods and so the angles vary.
_RANGE_STEPS, _LEAST_ANGLES, _MOST_ANGLES = (2, 10), (2.08, 1.5), (2.25, 3.5)
_LEAST_STEPS, _MOST_STEPS = 2, 16
_REJECTION = 0.03  # the share of proposals to aim for
_LARGEST_ERROR = 10.0  # in energy. NUTS allows 1,000, but its longer paths let an instability grow
_TRIAL = 100  # draws of all chains together
_LONGEST_PATH = 2 * math.pi  # of NUTS's mean. A longer one shows slow directions, which need its U-turn rule


def sample(chains: Chains, warmed: warmup.WarmUp, draws: int) -> Run | None:
    """Sample on from NUTS's warm-up, or give None if the posterior is too far from normal.

    The work is added to the counts of `chains`, which are otherwise left as they are for NUTS to go on.
    """
    if not warmed.probes or warmed.path_length > _LONGEST_PATH:
        return None
    own = replace(chains, rngs=[rng.spawn(1)[0] for rng in chains.rngs])
    skew, points, gradients = _straighten(own, warmed.probes)
    # The metric's axes show a tail that lies along a ridge, but may blur that of a single parameter.
    whitened = own.metric.whiten(points), own.metric.whiten_gradient(gradients)
    if tails.are_heavy(np.hstack([points, whitened[0]]), np.hstack([gradients, whitened[1]])):
        return None
    run = _sample(own, skew, draws)
    chains.gradients, chains.round = own.gradients, own.round
    return run


def _straighten(chains: Chains, probes: Probes) -> tuple[Skew, np.ndarray, np.ndarray]:
    """Find the skewed coordinates, and fit the metric to the posterior that is left without their skew.

    Also gives the probes' points and gradients in that posterior, one in each row.
    """
    size = probes.points.shape[2]
    points, gradients = probes.points.reshape(-1, size), probes.gradients.reshape(-1, size)
    skew = Skew.fit(points, gradients)
    if len(skew.places):
        points = skew.straightened(points)
        gradients = skew.gradients_at(points, gradients)
        if size < warmup.MANY_DIMENSIONS:
            chains.metric = Probes(points[None], gradients[None]).metric(chains.metric)
    return skew, points, gradients


def _sample(chains: Chains, skew: Skew, draws: int) -> Run | None:
    steps = max(round(2 / chains.step), _LEAST_STEPS)  # so that they are as long as NUTS's
    if steps > _MOST_STEPS:
        return None
    trial = _run(chains, skew, max(_TRIAL // len(chains.rngs), 10), steps, "Choosing the steps", math.inf)
    if trial is None:
        return None
    # The error in energy, and so the share of rejections, goes as the square of the step.
    wanted = steps * math.sqrt((1 - trial.column(ACCEPTANCE).mean()) / _REJECTION)
    steps = max(math.ceil(wanted - 0.25), _LEAST_STEPS)
    for tried in (steps, 2 * steps):
        if tried <= _MOST_STEPS:
            run = _run(chains, skew, draws, tried, "Sampling", _LARGEST_ERROR)
            chains.round += 1
            if run:
                return run
    return None


def _run(chains: Chains, skew: Skew, draws: int, steps: int, stage: str, largest_error: float) -> Run | None:
    """Take `draws` transitions of `steps` steps. If any diverges, put the chains back and give None."""
    density, metric, starts = chains.coordinates.density, chains.metric.arrays, chains.positions
    straight = skew.straightened(starts)
    least, most = (np.interp(steps, _RANGE_STEPS, ends) for ends in (_LEAST_ANGLES, _MOST_ANGLES))

    def fill(chain: int, positions: np.ndarray, statistics: np.ndarray) -> None:
        rng, work = chains.rngs[chain], transition.workspace(density.size)
        target = (density.address, density.table, metric, skew)
        settings = (steps, rng.uniform(least, most, draws), largest_error, chains.workers.stop)
        transition.run(*target, rng, straight[chain], *settings, work, positions, statistics)

    run = chains.advance(fill, draws, steps, stage)
    if run.column(DIVERGENT).any():
        chains.positions = starts
        return None
    return run
