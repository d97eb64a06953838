"""The proposals that an independence sampler has tried, and what all their points say of the posterior.

Each point is weighed against the mixture of all of them (Cornuet et al. 2012), so later, wider ones show
the tails that earlier ones missed.
"""

from typing import NamedTuple

import numpy as np

from bayes_xl.engines.large.proposal import Proposal

Array = np.ndarray

_TEMPERING = 0.75  # a power that evens out uneven weights, so that a fit to them errs on the wide side


class Offers(NamedTuple):
    """Proposed points, with what is known of the log density at each."""

    proposed: Array
    seeds: Array
    heights: Array
    errors: Array  # the most that each height is out. It is 0 once the density itself has been evaluated

    def picked(self, which: Array) -> "Offers":
        return Offers(*(array[which] for array in self))

    def joined(self, other: "Offers") -> "Offers":
        return Offers(*map(np.concatenate, zip(self, other, strict=True)))


class Trials:
    """Proposals and their offers. Efficiency is the share of offers that their weights are worth."""

    def __init__(self) -> None:
        self._proposals: list[Proposal] = []
        self._counts: list[int] = []

    def add(self, proposal: Proposal, offers: Offers) -> None:
        self._offers: Offers = self._offers.joined(offers) if self._proposals else offers
        self._proposals.append(proposal)
        self._counts.append(len(offers.seeds))
        log_proposals = np.array([each.log_density(self._offers.proposed) for each in self._proposals])
        log_shares = np.log(np.array(self._counts) / sum(self._counts))[:, None]
        self._log_mixture = np.logaddexp.reduce(log_proposals + log_shares)
        log_weights = self._offers.heights - self._log_mixture
        self._log_weights = log_weights - np.logaddexp.reduce(log_weights)
        self._weights = np.exp(self._log_weights)

    @property
    def effective_size(self) -> float:
        return float(1 / (self._weights @ self._weights))

    def efficiency(self, proposal: Proposal) -> float:
        """Estimate any proposal's efficiency. It is NaN if no point had any density."""
        logs = 2 * self._log_weights + self._log_mixture - proposal.log_density(self._offers.proposed)
        return float(1 / np.exp(logs).sum() / len(logs))

    def refitted(self, proposal: Proposal) -> Proposal:
        is_uneven = self.effective_size < len(self._weights) / 2
        weights = self._weights**_TEMPERING if is_uneven else self._weights
        return proposal.refitted(self._offers.proposed, weights, weights.sum() ** 2 / (weights @ weights))

    def picked(self, rng: np.random.Generator, count: int) -> Offers:
        """Pick offers by their weights, which makes them as good as draws from the posterior."""
        return self._offers.picked(rng.choice(len(self._weights), count, p=self._weights))
