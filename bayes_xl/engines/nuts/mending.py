"""What the sampler does about a poor run: adapt further, take smaller steps, or run longer and thin."""

import math
from dataclasses import dataclass

from bayes_xl.engines import standards
from bayes_xl.engines.nuts import transition, warmup
from bayes_xl.engines.nuts.chains import FREE_OPERATIONS, Chains
from bayes_xl.engines.nuts.verdict import Verdict
from bayes_xl.engines.options import Options

_ROUNDS = 4
_ACCEPTANCES = (0.95, 0.99, 0.998)
_MOST_THINNING = 16
_MANY_DIVERGENCES = 0.01  # as a share of the draws: the first of those would not be enough
_MARGIN = 3
_RETUNING = 150
_HOPELESS_RHAT = 1.5
_EFFORT = 10  # times the operations of the first run, where that is more than are free
_POLISH, _RESCUE = 2e12, 6e12  # the most operations as a rule, and where a longer run will surely be usable


@dataclass
class Remedies:
    """What was changed to get better draws."""

    acceptance: float
    thin: int = 1
    rounds: int = 0


def mend(
    chains: Chains, verdict: Verdict, options: Options, has_rival_peaks: bool
) -> tuple[Verdict, Remedies]:
    """Sample again until the draws are good or the effort is spent. What the user set stays as set."""
    remedies = Remedies(options.adapt_delta)
    spent = chains.operations
    while remedies.rounds < _ROUNDS and verdict.can_be_judged and not verdict.is_good:
        budget = _budget(spent, verdict) / chains.price
        if verdict.rhat > _HOPELESS_RHAT and (remedies.rounds or has_rival_peaks):
            break
        proposal = _next(remedies, verdict, options)
        slowing = ((1 - remedies.acceptance) / (1 - proposal.acceptance)) ** 0.5
        unthinned = verdict.run.column(transition.LEAPFROGS).sum() * slowing / remedies.thin
        proposal.thin = min(proposal.thin, int((budget - chains.gradients) / unthinned))
        is_stronger = proposal.acceptance > remedies.acceptance or proposal.thin > remedies.thin
        if proposal.thin < remedies.thin or (remedies.rounds and not is_stronger):
            break
        remedies, chains.round = proposal, chains.round + 1
        warmup.adapt(chains, verdict.run)
        chains.step /= slowing
        chains.tune(_RETUNING, remedies.acceptance)
        verdict = Verdict(
            chains.coordinates, chains.sample(options.kept, remedies.thin), remedies.thin, options
        )
    return verdict, remedies


def _budget(first_run: float, verdict: Verdict) -> float:
    """The operations that the whole fit may take. However dear the first run was, it may be repeated."""
    if verdict.faults and verdict.rhat < standards.NEAR_RHAT:
        if not verdict.divergences:
            return max(_RESCUE, 3 * first_run)  # the draws lack only length
        if verdict.divergences < _MANY_DIVERGENCES * verdict.total * verdict.thin:
            return max(_POLISH, 3 * first_run)  # smaller steps will probably make them usable
    return min(max(FREE_OPERATIONS, _EFFORT * first_run), max(_POLISH, 3 * first_run))


def _next(last: Remedies, verdict: Verdict, options: Options) -> Remedies:
    acceptance, thin = last.acceptance, last.thin
    if verdict.divergences and "adapt_delta" not in options.given:
        higher = [each for each in _ACCEPTANCES if each > acceptance] or [acceptance]
        is_far_off = verdict.divergences > _MANY_DIVERGENCES * verdict.total and len(higher) > 2
        acceptance = higher[is_far_off]
    # Having to sample again, aim well past the standard: hard posteriors have tails that need the draws.
    wanted = max(math.ceil(_MARGIN * verdict.good_ess / verdict.ess), 1 if verdict.has_mixed else 2)
    if verdict.rhat <= _HOPELESS_RHAT:  # chains further apart than that need more than time
        thin = min(_MOST_THINNING, thin * min(wanted, 4))
    return Remedies(acceptance, thin, last.rounds + 1)
