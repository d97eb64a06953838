"""A fit's model as a Stan program."""

from typing import TYPE_CHECKING

from bayes_xl.engines.fit import Fit
from bayes_xl.errors import ModelError

if TYPE_CHECKING:
    from bayes_xl.model.export import StanProgram


def to_stan(fit: Fit) -> "StanProgram":
    from bayes_xl.model.export import stan_program

    if fit.engine in ("simulate", "forecast"):
        raise ModelError(
            "This result was computed from its own draws and not fitted as one model, so it has no Stan "
            "program. MODELTEXT shows how it was made."
        )
    return stan_program(fit.model.resolved, fit.model.lowering)
