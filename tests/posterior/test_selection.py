import numpy as np
import pytest

from bayes_xl.posterior.selection import order_statistics

RNG, SHAPE = np.random.default_rng(0), (60, 1001)


def sprinkled(value, share):
    return np.where(RNG.random(SHAPE) < share * np.linspace(0, 1, 60)[:, None], value, RNG.normal(size=SHAPE))


ROWS = {
    "normal": RNG.normal(size=SHAPE) * np.geomspace(1e-9, 1e9, 60)[:, None],
    "heavy": np.exp(30 * RNG.standard_cauchy(SHAPE).clip(-23, 23)) * RNG.choice([-1, 1], SHAPE),
    "counts": RNG.poisson(np.geomspace(0.001, 500, 60)[:, None], SHAPE).astype(float),
    "sorted": np.sort(RNG.exponential(size=SHAPE) ** 9),
    "neighbours": 1 + RNG.integers(3, size=SHAPE) * 2.0**-52,
    "constant": np.broadcast_to(2.5, SHAPE),
    "gaps": sprinkled(np.nan, 1),
    "infinite": np.where(RNG.random(SHAPE) < 0.1, -np.inf, sprinkled(np.inf, 1)),
    "all kinds": RNG.choice([-np.inf, np.inf, np.nan, 0.0], SHAPE),
}


@pytest.mark.parametrize("ranks", [[55, 56, 945, 946], [0, 0, 1, 2, 1000], [999, 1000, 500, 499]])
@pytest.mark.parametrize("kind", ROWS)
def test_selection_gives_what_sorting_does(kind, ranks):
    rows = ROWS[kind]
    np.testing.assert_array_equal(order_statistics(rows, np.array(ranks)), np.sort(rows)[:, ranks])
