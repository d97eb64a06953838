"""ULAM: find the peaks, warm up, sample, check the draws, and mend what can be mended."""

import functools
from dataclasses import replace

import numpy as np

from bayes_xl import limits
from bayes_xl.engines import elements, streams
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.large.choice import in_conflict, tries_structure
from bayes_xl.engines.mixing import can_be_judged
from bayes_xl.engines.nuts import status, transition
from bayes_xl.engines.nuts.chains import Chains
from bayes_xl.engines.nuts.launch import Launch, launch
from bayes_xl.engines.nuts.mending import Remedies, mend
from bayes_xl.engines.nuts.verdict import Verdict
from bayes_xl.engines.nuts.warmup import normal_step, warm_up
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks.climb import Peak
from bayes_xl.engines.peaks.search import Effort
from bayes_xl.engines.prior_draws import drawn_prior
from bayes_xl.engines.records import Sampling, Trajectories
from bayes_xl.engines.static import sampler as static
from bayes_xl.engines.threads import Workers, serial_algebra
from bayes_xl.model import Model, Space
from bayes_xl.native.chunks import shared_with


def fit_ulam(model: Model, options: Options, effort: Effort | None = None, mends: bool = True) -> Fit:
    """Sample by a method for large tables, static HMC or NUTS. An untrusted fit is returned, not raised.

    A front end that knows where its model's peak lies may lower the `effort` of the search for it. One
    that judges the draws by a measure of its own may take the first run as it is, without `mends`.
    """
    stored = options.chains * options.kept * len(elements.labels(model.reported))
    remedy = "Lower iter or chains."
    limits.refuse_above(stored, limits.STORED_NUMBERS, "The draws would hold {} numbers", remedy)
    with (
        serial_algebra(),
        np.errstate(all="ignore"),
        Workers(options.cores) as workers,
        shared_with(workers.pool),
    ):
        if options.prior_only and (fit := drawn_prior("ulam", model, options)):
            return fit
        fit = _fit(model, options, effort, mends, workers)
        if not options.start and (names := in_conflict(fit)):
            from bayes_xl.engines.large.conflict import on_main_peak

            return on_main_peak(fit, names, options, workers)
        return fit


def _fit(model: Model, options: Options, effort: Effort | None, mends: bool, workers: Workers) -> Fit:
    launched = functools.cache(functools.partial(launch, model, options, effort))
    if tries_structure(model, options):
        from bayes_xl.engines.large.fit import fit_by_structure  # small models do without its SciPy

        if fit := fit_by_structure(model, options, workers, lambda: _only_peak(launched())):
            return fit
    start = launched()
    rngs = streams.for_fit(model, options, "chains").spawn(options.chains)
    metric, step = start.peaks[0].metric.economical(), normal_step(start.coordinates.space.size)
    positions = start.positions(rngs, options)
    chains = Chains(start.coordinates, metric, positions, rngs, step, options.max_treedepth, workers)
    if start.unidentified:
        fit = _as_fit(chains, _short_run(chains, options), Remedies(options.adapt_delta), warmed=0)
        return replace(fit, notes=[status.unidentified(start.unidentified)], trusted=False)
    return _sample(chains, start, options, mends)


def _only_peak(start: Launch) -> tuple[Peak, Space] | None:
    """Give the posterior's peak and the space that it is in, unless there are several or none."""
    is_alone = len(start.peaks) == 1 and start.peaks[0].converged and not start.unidentified
    return (start.peaks[0], start.coordinates.space) if is_alone else None


def _sample(chains: Chains, start: Launch, options: Options, mends: bool) -> Fit:
    has_rivals = len(start.peaks) > 1
    warmed = warm_up(chains, options.warmup, options.adapt_delta, "warmup" not in options.given)
    if warmed.is_hopeless:
        verdict = _short_run(chains, options)
        fit = _as_fit(chains, verdict, Remedies(options.adapt_delta), warmed.draws)
        reason = status.COLLAPSED if warmed.has_collapsed else status.going_nowhere(verdict, has_rivals)
        return replace(fit, notes=[reason], trusted=False)
    remedies = Remedies(options.adapt_delta)
    may_be_static = can_be_judged(options) and not (options.keeps_to_nuts or has_rivals)
    if may_be_static and (run := static.sample(chains, warmed, options.kept)):
        verdict = Verdict(chains.coordinates, run, 1, options)
        if verdict.is_good:
            fit = _as_fit(chains, verdict, remedies, warmed.draws, static.METHOD)
            return replace(fit, notes=status.actions(verdict, remedies, chains.restarts))
    verdict = Verdict(chains.coordinates, chains.sample(options.kept), 1, options)
    if mends:
        verdict, remedies = mend(chains, verdict, options, has_rivals)

    fit = _as_fit(chains, verdict, remedies, warmed.draws)
    actions = status.actions(verdict, remedies, chains.restarts)
    if verdict.faults:
        return replace(fit, notes=[status.faulty(verdict, has_rivals), *actions], trusted=False)
    missed = start.missed_by(verdict.values)
    if missed and options.chains == 1 and not options.start:  # there was no other chain to disagree
        return replace(fit, notes=[status.lone_chain(missed)], trusted=False)
    return replace(fit, notes=[*actions, *status.usable(verdict, missed)])


def _short_run(chains: Chains, options: Options) -> Verdict:
    """Sample with short trajectories, so that chains that would wander for ever give a table to diagnose."""
    chains.max_depth = 2
    return Verdict(chains.coordinates, chains.sample(options.kept), 1, options)


def _as_fit(chains: Chains, verdict: Verdict, remedies: Remedies, warmed: int, method: str = "NUTS") -> Fit:
    column = verdict.run.column
    trajectories = Trajectories(
        divergent=column(transition.DIVERGENT) > 0,
        tree_depth=column(transition.DEPTH).astype(int),
        leapfrogs=column(transition.LEAPFROGS).astype(int),
        energy=column(transition.ENERGY).copy(),
        log_density=column(transition.LOG_DENSITY).copy(),
        acceptance=column(transition.ACCEPTANCE).copy(),
        step_size=column(transition.STEP).mean(axis=1),
        adapt_delta=remedies.acceptance,
    )
    sampling = Sampling(
        method, verdict.checks, warmup=warmed, evaluations=chains.gradients, trajectories=trajectories
    )
    model, options = chains.coordinates.model, verdict.options
    return Fit("ulam", model, options, verdict.values, options.chains, sampling=sampling)
