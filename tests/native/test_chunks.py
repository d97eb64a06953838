from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bayes_xl import graph as g
from bayes_xl.model import Objective
from bayes_xl.native import compile_density
from bayes_xl.native.chunks import separable_rows, shared_with

ROWS, GROUPS = g.Axis(300_007), g.Axis(5, g.Length.GROUPS)
RNG = np.random.default_rng(1)
A, B = g.variable("a", [GROUPS]), g.variable("b")
ETA = g.take(A, {GROUPS: g.data(RNG.integers(0, 5, ROWS.size), [ROWS])}) + B * g.data(
    RNG.normal(size=ROWS.size), [ROWS]
)
SUM = g.total(g.softplus(ETA), [ROWS])


def test_chunks_give_the_values_and_gradients_of_the_whole():
    value = g.exp(B) * SUM + g.total(g.square(A), [GROUPS]) + 7
    assert separable_rows(value) is ROWS
    density, points = compile_density(Objective(value, (A, B))), RNG.normal(size=(6, 6))
    assert density._chunked_rows is ROWS
    values, gradients = density.many(points)
    for point, found, gradient in zip(points, values, gradients, strict=True):
        assert found == pytest.approx(density(point)[0], rel=1e-12)
        assert gradient == pytest.approx(density(point)[1], rel=1e-10)


def test_threads_that_share_the_chunks_change_no_digit():
    density, points = compile_density(Objective(g.exp(B) * SUM, (A, B))), RNG.normal(size=(6, 6))
    alone = density.many(points)
    with ThreadPoolExecutor(3) as pool, shared_with(pool):
        assert all(map(np.array_equal, alone, density.many(points)))


@pytest.mark.parametrize(
    "value",
    [g.log(SUM), SUM * SUM, g.total(g.exp(ETA - SUM), [ROWS]), g.total(ETA * g.previous(ETA, ROWS), [ROWS])],
)
def test_rows_that_depend_on_one_another_stay_whole(value):
    assert separable_rows(value) is None
