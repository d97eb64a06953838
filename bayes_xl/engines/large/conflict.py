"""The second peak of a multilevel model whose prior is far from the data.

One peak believes the data. The other believes the prior, and explains the gap by a large sd of the groups.
Only with the groups integrated out can their masses be compared, and chains seldom cross between them.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from bayes_xl.engines import elements
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.large import laplace
from bayes_xl.engines.large.choice import typical_point
from bayes_xl.engines.large.fit import first_fit, latent_samplers
from bayes_xl.engines.mixing import can_be_judged
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks.search import LEAST_SHARE
from bayes_xl.engines.standards import UNTRUSTED
from bayes_xl.engines.threads import Workers

_LOOKED_AT = 200  # draws
_LEAST_COVER = 0.5  # of the share of them that a peak should have


def on_main_peak(fit: Fit, names: list[str], options: Options, workers: Workers) -> Fit:
    """Keep a fit that covers the peaks that matter. Otherwise sample the only such peak, or trust nothing.

    `names` are the parameters that lie far out in their priors.
    """
    model, space = fit.model, fit.model.space()
    structure, objective = model.latent_structure(space), space.objective(jacobian=True)
    start = space.unconstrain(typical_point(fit))[0]
    if not (structure and len(structure.hyper) and np.isfinite(start).all()):
        return fit
    if not (found := laplace.approximate(structure, objective, start)):
        return fit
    conditional, proposal = found
    peaks = laplace.scale_peaks(conditional, objective, proposal.location)
    shares = special.softmax([peak.log_mass for peak in peaks])
    main = np.flatnonzero(shares > LEAST_SHARE)

    def covers(fit: Fit) -> bool:
        step = max(len(fit.values[names[0]]) // _LOOKED_AT, 1)
        some = {name: draws[::step] for name, draws in fit.values.items()}
        hypers = space.unconstrain(some)[:, structure.hyper]
        nearest = np.argmin([np.linalg.norm(hypers - peak.x, axis=1) for peak in peaks], axis=0)
        return fit.trusted and all((nearest == at).mean() > _LEAST_COVER * shares[at] for at in main)

    if len(peaks) == 1 or covers(fit):
        return fit
    if len(main) == 1 and can_be_judged(options) and not options.keeps_to_nuts:
        start = conditional.points(peaks[main[0]].x[None])[0][0].copy()
        samplers = latent_samplers(model, space, structure, start, options, workers)
        if (refit := first_fit(samplers, model, space, options, workers)) and covers(refit):
            return refit
    note = (
        f"{UNTRUSTED} the data are far from the prior of {elements.named(names)}, which gives "
        "the posterior two peaks. Widen that prior, or centre and scale the data."
    )
    return replace(fit, notes=[note], trusted=False)
