"""The independence Metropolis-Hastings sampler (Tierney 1994), for a posterior that is nearly normal.

No proposal depends on the chain's state, so they are all weighed at once, on every core. A weight is the
posterior's density over the proposal's. It needs no gradient.
"""

import math
from typing import NamedTuple

import numpy as np

from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.large.targets import Held, Target
from bayes_xl.engines.records import Finding
from bayes_xl.engines.threads import Workers

Array = np.ndarray

_PILOTS = (128, 256, 256, 512, 512)  # proposals in each round of adaptation
# The efficiency of weights is the share of the proposals that they are worth as independent draws.
_WANTED_EFFICIENCIES = (0.85, 0.8, 0.7, 0.5, 0)
_WANTED_WORTH = 0.4  # of each draw
_LONGEST_STAY = 40  # draws at one point. More shows a tail that the proposal fails to cover


class _Offers(NamedTuple):
    """Proposed points, with what is known of the log density at each."""

    proposed: Array
    seeds: Array
    heights: Array
    errors: Array  # the most that each height is out. It is 0 once the density itself has been evaluated

    def picked(self, which: Array) -> "_Offers":
        return _Offers(*(array[which] for array in self))


class IndependenceSampler:
    """Chains that each hold one proposal, until one with a high enough weight replaces it."""

    def __init__(
        self, target: Target, proposal: Proposal, rng: np.random.Generator, chains: int, workers: Workers
    ) -> None:
        self._target, self._proposal, self._rng, self._workers = target, proposal, rng, workers
        self._chains, self._acceptance = chains, 0.0
        self.method, self.warmup, self.thin, self.evaluations = target.method, 0, 1.0, 0

    def warm_up(self) -> bool:
        proposal, best, least = self._proposal, 0.0, self._target.least_efficiency
        for count, wanted in zip(_PILOTS, _WANTED_EFFICIENCIES, strict=True):
            offers = self._offers(proposal, count, "Warming up")
            self.warmup += math.ceil(count / self._chains)
            weights, efficiency = _weights(offers, proposal)
            if not efficiency > 0:
                break
            if efficiency > 0.9 * best:  # a later round has seen more of the tails
                self._proposal, best = proposal, efficiency
                # Picked by their weights, the first states are as good as draws from the posterior.
                self._states = offers.picked(self._rng.choice(count, self._chains, p=weights))
            if best > wanted or (count > _PILOTS[0] and best < least / 3):
                break
            proposal = proposal.refitted(offers.proposed, weights, efficiency * count)
        thin = _WANTED_WORTH / max(best, least)
        self.thin = self._target.least_thin if thin <= self._target.least_thin else math.ceil(thin)
        return best > least

    def sample(self, draws: Draws, first: int) -> bool:
        repeats, every = math.ceil(1 / self.thin), math.ceil(self.thin)
        count = math.ceil((draws.length - first) / repeats)
        fresh = self._offers(self._proposal, self._chains * count * every, "Sampling")
        offers = _Offers(*map(np.concatenate, zip(self._states, fresh, strict=True)))
        kept = self._run_chains(offers)[:, every - 1 :: every]
        self._states = offers.picked(kept[:, -1])
        # Judging the proposed coordinates first spares filling in the others for chains that are too short.
        is_short = not first and not draws.would_mix(offers.proposed[kept])
        if is_short or np.bincount(kept.ravel()).max() * repeats > _LONGEST_STAY:
            weights, efficiency = _weights(fresh, self._proposal)
            self._proposal = self._proposal.refitted(fresh.proposed, weights, efficiency * len(weights))
            self.thin *= 2
            return False
        fresh_seeds, batch = self._rng.integers(2**63, size=kept.shape), self._target.batch // repeats

        def store(task: tuple[int, int]) -> None:
            chain, start = task
            states = offers.picked(kept[chain, start : start + batch])
            held = Held(states.proposed, states.seeds, repeats, fresh_seeds[task])
            self._target.store(held, draws, chain, first + start * repeats)

        tasks = [(chain, start) for chain in range(self._chains) for start in range(0, count, batch)]
        self._workers.run(store, tasks, "Drawing the parameters")
        return True

    def findings(self) -> tuple[Finding, ...]:
        return (Finding("acceptance", self._acceptance, "The share of the proposals that were taken."),)

    def _run_chains(self, offers: _Offers) -> Array:
        """Find the offer that each chain holds after each step. The first offers are where they start."""
        offered = np.arange(self._chains, len(offers.seeds)).reshape(self._chains, -1)
        log_proposal = self._proposal.log_density(offers.proposed)
        allowances = self._rng.standard_exponential(len(offers.seeds))  # how far a log weight may fall
        while True:
            log_weights = offers.heights - log_proposal
            thresholds = log_weights + allowances
            lists = log_weights.tolist(), thresholds.tolist()
            held = np.array([_held(chain, own, *lists) for chain, own in enumerate(offered.tolist())])
            before = np.column_stack([np.arange(self._chains), held[:, :-1]])
            margins = np.abs(thresholds[offered] - log_weights[before])
            if not (is_close := margins < offers.errors[offered] + offers.errors[before]).any():
                self._acceptance = float((held == offered).mean())
                return held
            self._evaluate(offers, np.union1d(offered[is_close], before[is_close]), "Sampling")

    def _offers(self, proposal: Proposal, count: int, stage: str) -> _Offers:
        proposed, seeds = proposal.draw(self._rng, count), self._rng.integers(2**63, size=count)
        heights, errors = self._target.bounds(proposed) or (np.zeros(count), np.full(count, np.inf))
        offers = _Offers(proposed, seeds, heights, errors)
        self._evaluate(offers, np.flatnonzero(~(np.isfinite(heights) & (errors < 0.5))), stage)
        return offers

    def _evaluate(self, offers: _Offers, which: Array, stage: str) -> None:
        """Replace estimated heights by the log density itself."""
        which = which[offers.errors[which] != 0]

        def evaluate(start: int) -> None:
            batch = which[start : start + self._target.batch]
            found = self._target.log_density(offers.proposed[batch], offers.seeds[batch])
            offers.heights[batch], offers.errors[batch] = np.where(np.isfinite(found), found, -np.inf), 0

        self._workers.run(evaluate, range(0, len(which), self._target.batch), stage)
        self.evaluations += len(which)


def _weights(offers: _Offers, proposal: Proposal) -> tuple[Array, float]:
    """Weigh offers. Returns weights that add up to 1, and their efficiency."""
    log_weights = offers.heights - proposal.log_density(offers.proposed)
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return weights, float(1 / (weights @ weights) / len(weights))


def _held(state: int, offered: list[int], log_weights: list[float], thresholds: list[float]) -> list[int]:
    """Run one chain. An offer is taken if its threshold is above the log weight of the chain's state."""
    held = []
    for offer in offered:
        if thresholds[offer] > log_weights[state]:
            state = offer
        held.append(state)
    return held
