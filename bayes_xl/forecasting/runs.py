"""One model's run: sample its posterior, simulate paths from it, and check that the chains agree on them."""

from typing import Any, NamedTuple

import numpy as np

from bayes_xl import language
from bayes_xl.engines import convergence, streams
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks.search import Effort
from bayes_xl.engines.standards import GOOD_RHAT, USABLE_RHAT
from bayes_xl.engines.ulam import fit_ulam
from bayes_xl.forecasting.models import Member
from bayes_xl.model import bind

Array = np.ndarray

# A path is mostly noise, so a few hundred posterior draws add little Monte Carlo error to a forecast.
_QUICK = {"chains": 2, "iter": 220, "warmup": 100, "max_treedepth": 6}
_CAREFUL = {"chains": 2, "iter": 440, "warmup": 200, "max_treedepth": 6, "adapt_delta": 0.95}
_THOROUGH = {"chains": 2, "iter": 800, "warmup": 400}
_ONE_CLIMB = Effort(tolerance=0.3, scattered=0, other_peaks=0, fits_curves=False)
_MOST_DIVERGENT = 0.05  # as a share of the draws, before the last resort


class Run(NamedTuple):
    """A model's fit, and the paths that it gives."""

    member: Member
    fit: Fit
    paths: Array  # (paths, periods), in the series' own units
    rhat: float  # the larger of those of the paths' first and last periods

    @property
    def is_usable(self) -> bool:
        return self.rhat <= USABLE_RHAT


def run_member(member: Member, options: Options, count: int) -> Run:
    """Draw `count` paths from a quick run, or from a more careful one if that is in doubt.

    The paths are judged rather than the parameters, several of which may stand in for one another. Only
    the last resort waits for those to mix, which can take minutes on a long, straight trend.
    """
    past, future = member.history.tables()
    model = bind(language.parse("\n".join(member.lines)), past)
    given = {name: getattr(options, name) for name in options.given - {"time_limit", "totals", "prob"}}

    def sampled(usual: dict[str, Any], mends: bool) -> Run:
        fit = fit_ulam(model, Options.read(None, **usual | given, start=member.start), _ONE_CLIMB, mends)
        each = -(-max(count, 800) // fit.chains)  # fewer paths would differ by chance
        picked = np.arange(each * fit.chains) * fit.options.kept // each
        values = {name: draws[picked] for name, draws in fit.values.items()}
        with np.errstate(all="ignore"):
            scenario = model.scenario(values, streams.for_fit(model, fit.options, "paths"), future)
            paths = member.restore(scenario.simulate(slice(None)))
            checks = convergence.summarise(paths[:, [0, -1]].reshape(fit.chains, each, 2), 1)
        return Run(
            member,
            fit,
            paths[np.arange(count) * len(paths) // count],
            float(np.nanmax(checks.rhat, initial=1)),
        )

    if given.keys() & {"iter", "warmup"}:
        return sampled({"chains": 2}, mends=True)
    for usual in (_QUICK, _CAREFUL):
        run = sampled(usual, mends=False)
        if run.rhat <= GOOD_RHAT and divergent_share(run.fit) <= _MOST_DIVERGENT:
            return run
    return sampled(_THOROUGH, mends=True)


def divergent_share(fit: Fit) -> float:
    trajectories = fit.sampling and fit.sampling.trajectories
    return float(trajectories.divergent.mean()) if trajectories else 0.0
