import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from bayes_xl import language
from bayes_xl.model import bind
from bayes_xl.native import compile_density
from bayes_xl.table import Table

ROWS, LEVELS = 5000, 12
RNG = np.random.default_rng(1)
F, H, X = RNG.integers(0, LEVELS, ROWS), RNG.integers(0, LEVELS, ROWS), RNG.normal(size=ROWS)
DATA = {"f": F, "h": H, "x": X, "k": RNG.integers(0, 2, ROWS), "y": RNG.normal(size=ROWS)}
COLUMNS = {
    "centred": [(f"((f == {j}) - 0.08)", (j == F) - 0.08) for j in range(1, LEVELS)],
    "every level": [(f"(f == {j})", j == F) for j in range(LEVELS)],
    "two factors": [
        (f"({name} == {j})", codes == j) for name, codes in (("f", F), ("h", H)) for j in range(7)
    ],
    "overlapping": [(f"(f >= {j})", j <= F) for j in range(1, LEVELS)],
    "effect codes": [(f"((f == {j}) - (f == 0))", 1.0 * (j == F) - (F == 0)) for j in range(1, LEVELS)],
}
LINES = {
    "k ~ dbern(inv_logit(eta))": lambda eta: stats.bernoulli.logpmf(DATA["k"], expit(eta)).sum(),
    "y ~ dnorm(eta, 2)": lambda eta: stats.norm.logpdf(DATA["y"], eta, 2).sum(),
}


def density_of(line, columns):
    terms = " + ".join(f"b{at}*{text}" for at, (text, _) in enumerate(columns))
    priors = "; ".join(f"b{at} ~ dflat()" for at in range(len(columns)))
    program = language.parse(f"{line}; eta <- {terms} + c*x + b0*{columns[0][0]}; {priors}; c ~ dflat()")
    return compile_density(bind(program, Table.from_python(DATA)).space().objective(jacobian=True))


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("coding", COLUMNS)
def test_the_density_and_its_gradient_are_scipys(line, coding):
    matrix = np.column_stack([*(values for _, values in COLUMNS[coding]), X])
    matrix[:, 0] *= 2
    point, direction = np.random.default_rng(2).normal(0, 0.3, (2, matrix.shape[1]))
    value, gradient = density_of(line, COLUMNS[coding])(point)
    below, exact, above = (LINES[line](matrix @ (point + step * direction)) for step in (-1e-5, 0, 1e-5))
    assert value == pytest.approx(exact, rel=1e-11)
    assert gradient @ direction == pytest.approx((above - below) / 2e-5, rel=1e-6)


def test_a_rows_work_does_not_grow_with_the_levels():
    line = "k ~ dbern(inv_logit(eta))"
    few, many = (density_of(line, COLUMNS["every level"][:count]).cost for count in (7, LEVELS))
    assert many < 1.01 * few
