"""Whatever is typed, binding gives a model or a message, and a model's native code agrees with NumPy."""

import contextlib
import os
import random

import numpy as np
import pytest

from bayes_xl.distributions import FAMILIES
from bayes_xl.errors import BayesError
from bayes_xl.model import PseudoLikelihood
from bayes_xl.native import compile_density
from bayes_xl.table import Table
from tests.model.binding import model_of
from tests.native.checks import by_numpy

MODELS_A_SEED = int(os.environ.get("BAYES_XL_FUZZ", 60))
DATA = {
    "y": [0.3, 0.9, 0.5, 0.2, 0.7], "n": [1, 0, 3, 2, 1], "x": [-1.0, 0.5, 2, 0, 1], "g": [1, 2, 3, 1, 2], "t": list("abbca"),
    "gap": [0.5, None, 0.2, 0.1, None], "K": 3, "w": [1.0, 2, 3], "D": np.eye(3) + 0.5, "X": np.arange(15.0).reshape(5, 3) / 9,
}  # fmt: skip
PRIORS = {
    "a": ["a ~ dnorm(0, 1)", "a ~ dflat()", "a[g] ~ dnorm(0, s)", "a[t] ~ dnorm({e}, 1)", "a ~ {f}", "a ~ custom(-a^2)", "a[1] ~ dnorm(0, 1)"],
    "s": ["s ~ dexp(1)", "s ~ dunif(0, 2)", "vector[K]:s ~ dexp(1)", "s <- exp({e})"],
    "v": ["vector[3]:v ~ {f}", "simplex[3]:v ~ dirichlet(w)", "ordered[3]:v ~ dnorm(0, 1)", "v ~ multi_normal({e}, D)", "v ~ dnorm(0, 1)", "vector[5]:v ~ {f}", "v[g] ~ multi_normal(0, R, s)", "v <<- {e}", "simplex[1]:v ~ dirichlet(1)"],
    "M": ["matrix[g,3]:M ~ dnorm({e}, s)", "vector[3]:M[t] ~ multi_normal(v, R, s)", "transpars> M <- {e}", "matrix[3,3]:M <- {e}"],
    "R": ["R ~ lkj_corr(2)", "corr_matrix[3]:R ~ lkj_corr({e})", "cholesky_factor_corr[3]:R ~ lkj_corr_cholesky(1)", "corr_matrix[1]:R ~ lkj_corr(1)"],
    "m": ["m <- {e}", "logit(m) <- {e}", "log(m) <- {e}", "m[g] <- {e}", "save> m[i] <- {e}", "m ~ {f}"],
}  # fmt: skip
LEFT = ["y", "y", "y", "n", "n", "g", "t", "gap", "y | n > 0", "y | {e}", "c(y, x)", "w", "K", "X"]
ATOMS = [*PRIORS, *PRIORS, "a", "a", "s", "x", "x", "g", "t", "gap", "K", "w", "D", "X", "0", "1", "2", "0.5", "a[g]", "v[g]", "v[2]", "M[g, 1]", "M[t]", "v[]", "v[i]", '"a"']  # fmt: skip
FORMS = [
    *(f"({{e}} {sign} {{e}})" for sign in ["+", "+", "+", "-", "*", "*", "*", "/", "^", "%*%", "<", "==", "&", ":"]),
    *(f"{name}({{e}})" for name in "exp log sqrt abs inv_logit sum mean sd max standardize softmax t cumsum as.integer factor cholesky_decompose Chol_to_Corr diag_matrix".split()),  # noqa: SIM905
    "lag({e}, {e})", "lag(m, 0, 2, by=t)", "bs({e}, 4)", "-{e}", "v[{e}]", "M[{e}, ]", "sum(v[1:{e}])", "c({e}, {e})", "ifelse({e}, {e}, {e})", "min({e}, {e})", "rep({e}, 3)", "interaction({e}, g)",
    "compose_noncentered({e}, R, {e})", "cov_GPL2({e}, s, {e}, 0.1)", "normal_lpdf({e} | {e}, s)", "poisson_lccdf(n | {e})", "log_mix(0.5, {e}, {e})",
]  # fmt: skip
OTHER_FAMILIES = ["custom({e})", "dordlogit({e}, v)", "dcategorical({e})", "multi_normal({e}, {e})", "multi_normal({e}, R, s)", "dirichlet({e})"]  # fmt: skip


def expanded(rng, text, depth=0):
    while "{f}" in text:
        family = rng.choice([FAMILIES["dnorm"]] * 15 + list(FAMILIES.values()))
        scalar = f"{family.name}({', '.join(rng.choice(['{e}', '{e}', 's', '0.5', '3']) for _ in family.arguments)})"
        text = text.replace("{f}", rng.choice(OTHER_FAMILIES) if rng.random() < 0.2 else scalar, 1)
    while "{e}" in text:
        deeper = rng.random() < 0.6 - 0.2 * depth
        text = text.replace(
            "{e}", expanded(rng, rng.choice(FORMS), depth + 1) if deeper else rng.choice(ATOMS), 1
        )
    return text


def random_model(rng):
    lines, pending = [expanded(rng, f"{rng.choice(LEFT)} ~ {{f}}")], dict(PRIORS)
    for line in lines:  # grows as it goes
        words = "".join(letter if letter.isalnum() else " " for letter in line).split()
        lines += [expanded(rng, rng.choice(pending.pop(name))) for name in list(pending) if name in words]
        if "gap" in words and not any(other.startswith("gap") for other in lines):
            lines.append("gap ~ dnorm(0, 1)")
    return "\n".join(lines)


def exercise(model):
    rng = np.random.default_rng(0)
    space = model.space(dict.fromkeys(model.hierarchies, PseudoLikelihood(0.5, 0.1, 0.3)))
    points = space.start() + rng.normal(0, 0.3, (3, space.size))
    objective = space.objective(jacobian=True)
    native, plain = compile_density(objective).many(points)[0], by_numpy(objective, points)
    usable = np.abs(plain) < 1e12
    np.testing.assert_allclose(native[usable], plain[usable], rtol=1e-7, atol=1e-9)
    values = model.complete(space.constrain(points))
    model.natural()
    with contextlib.suppress(BayesError):
        assert model.scorer(values)(slice(None)).shape == (3, len(model.outcome.values))
    with contextlib.suppress(BayesError):
        model.sample_prior(2, rng)
    for new in (
        None,
        Table.from_python({"x": [1, 2], "g": [2, 9], "t": ["z", "a"], "gap": [1, 1], "n": [1, 1]}),
    ):
        with contextlib.suppress(BayesError):
            scenario = model.scenario(values, rng, new)
            scenario.link(slice(None))
            assert (
                scenario.simulate(slice(None)).shape == scenario.mean(slice(None)).shape == (3, scenario.rows)
            )


@pytest.mark.parametrize("seed", range(5))
def test_random_text_gives_a_model_or_a_message(seed):
    rng, bound = random.Random(seed), 0
    for _ in range(MODELS_A_SEED):
        text = random_model(rng)
        try:
            exercise(model_of(text, DATA))
            bound += 1
        except BayesError:
            pass
        except Exception as error:
            error.add_note(text)
            raise
    assert bound
