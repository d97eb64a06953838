import pytest

from bayes_xl import api
from bayes_xl.table import Table

DATA = Table.from_python({"y": [1, 2, 4, 3], "t": [1, 2, 3, 4], "g": [1, 1, 2, 2]})


@pytest.mark.parametrize(
    ("line", "is_curved"),
    [
        ("y ~ dnorm(u[g]*p + t, 1)", False),
        ("y ~ dpois(t*p*exp(u[g]))", False),
        ("y ~ dnorm(u[g], sqrt(t^2 + p^2))", False),
        ("y ~ dgamma(p, p/exp(u[g]))", False),
        ("y ~ dnorm(u[g] + sin(p*t), 1)", True),
        ("y ~ dpois(exp(u[g])*(p - t)*(p + t))", True),
        ("y ~ dnorm(u[g], exp(cos(p*t)))", True),
        ("y ~ dnorm(u[g] + v, 1); v ~ dnorm(sin(p), 1)", True),
    ],
)
def test_links_and_products_of_different_parameters_are_no_curves(line, is_curved):
    model = api.plan("ulam", f"{line}; u[g] ~ dnorm(0, 1); p ~ dexp(1)", DATA).model
    assert bool(model.curved) == ("p" in model.curved) == is_curved
