"""The independence Metropolis-Hastings sampler (Tierney 1994), for a posterior that is nearly normal.

No proposal depends on the chain's state, so they are all weighed at once, on every core. A weight is the
posterior's density over the proposal's. It needs no gradient.
"""

import math

import numpy as np

from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.large.targets import Held, Target
from bayes_xl.engines.large.trials import Offers, Trials
from bayes_xl.engines.records import Finding
from bayes_xl.engines.threads import Workers

Array = np.ndarray

_FIRST_PILOT, _PILOTS = 128, (256, 256, 512, 512)  # proposals in each round of adaptation
_GOOD_AS_IT_IS, _GOOD_ONCE_FITTED = 0.88, 0.85  # efficiencies at which it ends
_POINTS_A_DIMENSION = 15
_WANTED_WORTH = 0.4  # of each draw
_NEARLY_PERFECT = 0.93  # an efficiency at which each step is worth almost an independent draw
_LONGEST_STAY = 40  # draws at one point. More shows a tail that the proposal fails to cover


class IndependenceSampler:
    """Chains that each hold one proposal, until one with a high enough weight replaces it."""

    def __init__(
        self, target: Target, proposal: Proposal, rng: np.random.Generator, chains: int, workers: Workers
    ) -> None:
        self._target, self.proposal, self._rng, self._workers = target, proposal, rng, workers
        self._chains, self._trials, self._acceptance = chains, Trials(), 0.0
        self.method, self.warmup, self.thin, self.evaluations = target.method, 0, 1.0, 0

    def warm_up(self) -> bool:
        trials, first, least = self._trials, self.proposal, self._target.least_efficiency
        self._try(first, _FIRST_PILOT)
        self._try(first.tails(), _FIRST_PILOT // 2)
        if not (best := trials.efficiency(first)) > 0:
            return False
        latest = first
        for count in _PILOTS if best < _GOOD_AS_IT_IS else ():
            self._try(latest := trials.refitted(latest), count)
            if (efficiency := trials.efficiency(latest)) > best:
                self.proposal, best = latest, efficiency
            if best > _GOOD_ONCE_FITTED or best < least / 10:
                break
        if latest is not first and trials.effective_size > _POINTS_A_DIMENSION * len(first.location):
            self.proposal = trials.refitted(latest)  # from so many points, it needs no trial
            best = trials.efficiency(self.proposal)
        self._states = trials.picked(self._rng, self._chains)
        thin = 0.25 if best > _NEARLY_PERFECT else _WANTED_WORTH / max(best, least)
        self.thin = max(2.0 ** math.ceil(math.log2(thin)), self._target.least_thin)
        return best > least

    def sample(self, draws: Draws, first: int) -> bool:
        repeats, every = math.ceil(1 / self.thin), math.ceil(self.thin)
        count = math.ceil((draws.length - first) / repeats)
        fresh = self._offers(self.proposal, self._chains * count * every, "Sampling")
        offers = self._states.joined(fresh)
        kept = self._run_chains(offers)[:, every - 1 :: every]
        self._states = offers.picked(kept[:, -1])
        # Judging the proposed coordinates first spares filling in the others for chains that are too short.
        is_short = not first and not draws.would_mix(offers.proposed[kept])
        has_stuck = np.bincount(kept.ravel()).max() * repeats > _LONGEST_STAY
        # With fewer points than a covariance has entries, a refit is mostly noise.
        can_refit = len(fresh.seeds) > fresh.proposed.shape[1] ** 2
        if has_stuck and not (can_refit and self._target.can_adapt):
            self.thin = math.inf  # give up, as a later run could pass only by missing that tail
            return False
        if is_short or has_stuck:
            if can_refit:
                self._trials.add(self.proposal, fresh)
                self.proposal = self._trials.refitted(self.proposal)
            self.thin *= 2
            return False
        fresh_seeds, batch = (
            self._rng.integers(2**63, size=kept.shape),
            self._target.batch // max(repeats // 2, 1),
        )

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

    def _try(self, proposal: Proposal, count: int) -> None:
        self._trials.add(proposal, self._offers(proposal, count, "Warming up"))
        self.warmup += math.ceil(count / self._chains)

    def _run_chains(self, offers: Offers) -> Array:
        """Find the offer that each chain holds after each step. The first offers are where they start."""
        offered = np.arange(self._chains, len(offers.seeds)).reshape(self._chains, -1)
        log_proposal = self.proposal.log_density(offers.proposed)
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

    def _offers(self, proposal: Proposal, count: int, stage: str) -> Offers:
        proposed, seeds = proposal.draw(self._rng, count), self._rng.integers(2**63, size=count)
        heights, errors = self._target.bounds(proposed) or (np.zeros(count), np.full(count, np.inf))
        offers = Offers(proposed, seeds, heights, errors)
        self._evaluate(offers, np.flatnonzero(~(np.isfinite(heights) & (errors < 0.5))), stage)
        return offers

    def _evaluate(self, offers: Offers, which: Array, stage: str) -> None:
        """Replace estimated heights by the log density itself."""
        which = which[offers.errors[which] != 0]

        def evaluate(start: int) -> None:
            batch = which[start : start + self._target.batch]
            found = self._target.log_density(offers.proposed[batch], offers.seeds[batch])
            offers.heights[batch], offers.errors[batch] = np.where(np.isfinite(found), found, -np.inf), 0

        self._workers.run(evaluate, range(0, len(which), self._target.batch), stage)
        self.evaluations += len(which)


def _held(state: int, offered: list[int], log_weights: list[float], thresholds: list[float]) -> list[int]:
    """Run one chain. An offer is taken if its threshold is above the log weight of the chain's state."""
    held = []
    for offer in offered:
        if thresholds[offer] > log_weights[state]:
            state = offer
        held.append(state)
    return held
