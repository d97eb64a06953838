"""Choose a sampler from a large model's structure, and keep its draws only if they pass every check."""

from collections.abc import Callable, Iterator

import numpy as np

from bayes_xl.engines import streams
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.large import laplace
from bayes_xl.engines.large.draws import Draws, Sampler
from bayes_xl.engines.large.hamiltonian import HamiltonianSampler
from bayes_xl.engines.large.independence import IndependenceSampler
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.large.squeeze import Squeeze
from bayes_xl.engines.large.targets import AllParameters, Hyperparameters
from bayes_xl.engines.metric import Dense
from bayes_xl.engines.mixing import Mixing
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks import twins
from bayes_xl.engines.peaks.climb import Peak
from bayes_xl.engines.records import Finding, Sampling
from bayes_xl.engines.threads import Workers
from bayes_xl.model import Model, Space
from bayes_xl.model.structure.latent import LatentStructure
from bayes_xl.native import compile_density

_PeakSearch = Callable[[], tuple[Peak, Space] | None]

_ROUNDS, _MOST_THINNING = 5, 8
_STUCK = 0.1  # of the effective sample size that is wanted. With less, the draws only serve to adapt
_MOST_PROPOSED = 500  # parameters at once
_PROBES = 16
# The sd of the log weights of draws from the conditional normal: only rounding, or little enough to accept.
_EXACT_SPREAD, _CLOSE_SPREAD = 1e-5, 0.5


def fit_by_structure(model: Model, options: Options, workers: Workers, only_peak: _PeakSearch) -> Fit | None:
    """Try each sampler that the model's structure allows, the quickest first. None if they all fail."""
    space = model.space()
    return first_fit(_samplers(model, space, options, workers, only_peak), model, space, options, workers)


def first_fit(
    samplers: Iterator[Sampler], model: Model, space: Space, options: Options, workers: Workers
) -> Fit | None:
    """Give the fit of the first sampler that suits the model and mixes."""
    draws = Draws(model, space, options)
    suitable = (sampler for sampler in samplers if sampler.warm_up())
    with draws.claiming_memory(workers):
        sampler = next(suitable, None)
    while sampler:
        if mixing := _mixed(sampler, draws, model, options, workers):
            return _as_fit(sampler, draws, mixing, model, options)
        sampler = next(suitable, None)
    return None


def _samplers(
    model: Model, space: Space, options: Options, workers: Workers, only_peak: _PeakSearch
) -> Iterator[Sampler]:
    """Offer the samplers in turn. They all assume one peak, which `only_peak` searches for.

    A multilevel model is spared that search, unless it has a curve or a sign that can make other peaks.
    """
    structure, start = model.latent_structure(space), space.start(options.start)
    is_multilevel = bool(model.hierarchies) or space.size > _MOST_PROPOSED
    if is_multilevel and not structure:
        return
    if not is_multilevel or model.curved or (structure and _has_signed_hypers(model, space, structure)):
        if not (found := only_peak()):
            return
        peak, searched = found
        start = space.unconstrain(searched.constrain(peak.x[None]))[0]
        if not is_multilevel:
            yield from _near_peak(model, space, structure, peak, options, workers)
    if structure:
        yield from latent_samplers(model, space, structure, start, options, workers)


def _has_signed_hypers(model: Model, space: Space, structure: LatentStructure) -> bool:
    """Say whether a hyperparameter can take either sign, as the b of b*u[g] does together with the u."""
    return any(space.slices[name].start in structure.hyper for name in twins.signed(model))


def _near_peak(
    model: Model,
    space: Space,
    structure: LatentStructure | None,
    peak: Peak,
    options: Options,
    workers: Workers,
) -> Iterator[Sampler]:
    """Offer to propose all parameters at once, from the normal at the peak."""
    if not isinstance(peak.metric, Dense):
        return
    density = compile_density(space.objective(jacobian=True), gradient=False)
    proposal, rng = Proposal.around(peak.x, peak.metric.factor), streams.for_fit(model, options, "proposals")
    target = AllParameters(density)
    if structure and Squeeze.suits(structure):
        prior = compile_density(model.prior_space().objective(jacobian=True), gradient=False)
        squeeze, probes = Squeeze(structure, density, prior, proposal, workers), proposal.draw(rng, _PROBES)
        estimates, errors = squeeze.bounds(probes)
        if (np.abs(density.many(probes)[0] - estimates) <= errors).all():
            target.squeeze = squeeze
    yield IndependenceSampler(target, proposal, rng, options.chains, workers)


def latent_samplers(
    model: Model,
    space: Space,
    structure: LatentStructure,
    start: np.ndarray,
    options: Options,
    workers: Workers,
) -> Iterator[Sampler]:
    """Offer the samplers that use the conditional normal of the latent parameters."""
    objective = space.objective(jacobian=True)
    if not (approximation := laplace.approximate(structure, objective, start)):
        return
    conditional, proposal = approximation
    layout, value = conditional.layout, compile_density(objective, gradient=False)
    rng = streams.for_fit(model, options, "latent chains")
    probe = Hyperparameters(conditional, value, is_exact=False)
    spread = probe.log_density(np.tile(proposal.location, (_PROBES, 1)), np.arange(_PROBES)).std()
    is_exact = structure.is_normal and layout.is_complete and spread < _EXACT_SPREAD
    if is_exact or (
        spread < _CLOSE_SPREAD
        and laplace.covers_tails(conditional, compile_density(objective), proposal.location)
    ):
        target = Hyperparameters(conditional, value, is_exact)
        yield IndependenceSampler(target, proposal, rng, options.chains, workers)
        if is_exact:  # paths would add nothing
            return
    if layout.is_complete and len(structure.hyper):
        # Laplace's approximation to their posterior is cheap, and shows its tails far sooner than chains do.
        marginal = Hyperparameters(conditional, value, is_exact=True)
        pilot = IndependenceSampler(marginal, proposal, rng, options.chains, workers)
        proposal = pilot.proposal if pilot.warm_up() else proposal
    densities = value, compile_density(objective)
    yield HamiltonianSampler(conditional, densities, proposal, rng, options.chains, workers)


def _mixed(sampler: Sampler, draws: Draws, model: Model, options: Options, workers: Workers) -> Mixing | None:
    """Run the chains, and double their length while they have not mixed, keeping every second draw."""
    first, is_stuck = 0, False
    for _ in range(_ROUNDS):
        if sampler.thin > _MOST_THINNING:
            break
        if not sampler.sample(draws, first):
            first = 0
            continue
        draws.complete(workers)
        if (mixing := Mixing(model, draws.table, options)).has_mixed:
            return mixing
        was_stuck, is_stuck = is_stuck, mixing.ess < _STUCK * mixing.good_ess
        if was_stuck and is_stuck:
            break
        first, sampler.thin = 0 if is_stuck else draws.halve(), 2 * sampler.thin
    return None


def _as_fit(sampler: Sampler, draws: Draws, mixing: Mixing, model: Model, options: Options) -> Fit:
    findings = (*sampler.findings(), Finding("thinning", sampler.thin, "Steps for each draw that is kept."))
    sampling = Sampling(
        sampler.method,
        mixing.checks,
        warmup=sampler.warmup,
        evaluations=sampler.evaluations,
        findings=findings,
    )
    notes = [f"Use the tails with care: {each}; a larger iter would help." for each in mixing.cautions]
    return Fit("ulam", model, options, draws.values, options.chains, notes=notes, sampling=sampling)
