"""What is done ahead of the user's first formula, so that it need not wait."""

import gc

from bayes_xl.hosts.findings import Finding

_MODEL = "k ~ dbinom(n, p); p ~ dunif(0, 1)"
_MEAN = 7 / 11  # of the posterior after 6 successes in 9
_ROWS = 150  # enough for predictions to use their kernels


def collect_rarely() -> None:
    """Put off collecting garbage, which would take a seventh of the first formula's time."""
    gc.set_threshold(100_000)


def rehearse() -> None:
    """Fit and read a small regression. That imports the engines, and loads or compiles their kernels."""
    import numpy as np

    from bayes_xl import api, posterior
    from bayes_xl.functions import registry

    registry.functions()
    data = dict(zip("xy", np.random.default_rng(0).normal(size=(2, _ROWS)), strict=True))
    api.glm("y ~ x", data, engine="quap")
    fit = api.glm("y ~ x", data).fit
    for read in (posterior.precis, posterior.predict, posterior.waic, posterior.loo):
        read(fit)


def _compile_for_large_tables() -> None:
    """Fit two small multilevel models by the samplers for large tables, which compiles their kernels."""
    import numpy as np

    from bayes_xl import api

    rng, group = np.random.default_rng(0), np.arange(8 * _ROWS) % _ROWS
    data = {"g": group, "y": rng.poisson(np.exp(rng.normal(0, 0.7, _ROWS))[group])}
    for family in ("gaussian", "poisson"):
        api.glm("y ~ (1 | g)", data, family, sampler="structured")


def check_sampler() -> Finding:
    remedy = (
        "A virus scanner may forbid machine code that is made on the spot. If not, install bayes-xl again."
    )
    try:
        import bayes_xl

        mean = bayes_xl.ulam(_MODEL, {"k": [6], "n": [9]}).draws("p").mean()
        rehearse()
        _compile_for_large_tables()
    except Exception as error:  # whatever it is, finding it is the point
        return Finding(False, f"The sampler fails: {error!r}", remedy)
    if abs(mean - _MEAN) > 0.03:
        return Finding(
            False, f"The sampler gives {mean:.3f} where {_MEAN:.3f} is right.", "Please report it."
        )
    return Finding(True, "The sampler is compiled, and gives the right answer.")
