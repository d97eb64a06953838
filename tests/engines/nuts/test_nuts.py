"""The compiled sampler on densities whose answers are known, written as numba callbacks."""

import sys

import numba
import numpy as np
import pytest
from numba import types
from scipy import stats

from bayes_xl.engines import convergence, metric
from bayes_xl.engines.nuts import transition

POINTER = types.CPointer(types.float64)
density = numba.cfunc(types.float64(POINTER, POINTER, types.CPointer(types.int64)))


@density
def standard_normal(x, gradient, table):
    total = 0.0
    for i in range(table[0]):
        gradient[i] = -x[i]
        total -= x[i] ** 2 / 2
    return total


@density
def log_gamma(x, gradient, table):
    gradient[0] = 0.7 - np.exp(x[0])
    return 0.7 * x[0] - np.exp(x[0])


@density
def cut_normal(x, gradient, table):
    gradient[0] = -x[0]
    return -(x[0] ** 2) / 2 if x[0] > -0.5 else np.nan


def sample(function, shape, draws, step, target=0.0, max_depth=10, thin=1, stop=0, rng=None):
    size = len(shape.spreads)
    positions, statistics = np.zeros((draws, size)), np.zeros((draws, transition.STATISTICS))
    state = (rng or np.random.default_rng(1), np.full(size, 0.1), step)
    settings = (target, max_depth, thin, np.array([stop]), transition.workspace(size, max_depth))
    transition.run(function.address, np.array([size]), shape.arrays, *state, *settings, positions, statistics)
    return positions, statistics


def assert_mean(values, expected):
    error = values.std(axis=0) / np.sqrt(convergence.ess_mean(values[None]))
    assert (np.abs(values.mean(axis=0) - expected) < 4.5 * error).all()


def identity(size):
    return metric.LowRank(np.ones(size), np.empty((0, size)), np.empty(0))


@pytest.mark.parametrize(
    "shape",
    [
        metric.Dense(np.array([[1, 0.5, 0], [0, 0.3, 0.2], [0.4, 0, 1.2]])),
        metric.LowRank(np.array([1, 0.3, 1.5]), np.array([[0.6, 0, 0.8]]), np.array([0.4])),
    ],
)
def test_any_metric_leaves_the_target_unchanged(shape):
    x, _ = sample(standard_normal, shape, 100_000, step=0.9)
    assert_mean(np.hstack([x, x**2 - 1, x**4 - 3, x * np.roll(x, 1, axis=1)]), 0)


@pytest.mark.parametrize(("step", "max_depth"), [(0.3, 10), (1.3, 10), (0.3, 2)])
def test_a_skewed_target_has_the_right_quantiles(step, max_depth):
    x, _ = sample(log_gamma, identity(1), 200_000, step, max_depth=max_depth)
    shares = np.array([0.01, 0.2, 0.5, 0.9, 0.99])
    assert_mean((x < stats.loggamma(0.7).ppf(shares)).astype(float), shares)


def test_the_edge_of_the_support_is_respected_and_is_no_divergence():
    x, statistics = sample(cut_normal, identity(1), 50_000, step=0.4)
    assert_mean(x, stats.truncnorm(-0.5, np.inf).mean())
    assert statistics[:, transition.OUTSIDE].any()
    assert not statistics[:, transition.DIVERGENT].any()


def test_an_unstable_step_diverges():
    assert sample(standard_normal, identity(2), 50, step=50.0)[1][:, transition.DIVERGENT].all()


def test_no_step_size_makes_a_spherical_target_circle_for_long():
    """Without the checks across subtrees, some step sizes miss the turn, and run to the greatest depth."""
    for step in np.linspace(0.09, 0.9, 82):
        lengths = step * sample(standard_normal, identity(200), 60, step)[1][:, transition.LEAPFROGS]
        assert lengths.mean() < 2.2 * np.pi


@pytest.mark.parametrize("step", [1e-4, 1.0, 1e6])
@pytest.mark.parametrize("target", [0.8, 0.95])
def test_the_step_size_finds_its_target_from_afar(step, target):
    statistics = sample(standard_normal, identity(10), 1500, step, target)[1]
    assert statistics[200:, transition.ACCEPTANCE].mean() == pytest.approx(target, abs=0.02)


def test_thinning_keeps_every_nth_draw():
    every = sample(standard_normal, identity(2), 30, 0.8)[0]
    np.testing.assert_array_equal(sample(standard_normal, identity(2), 10, 0.8, thin=3)[0], every[2::3])


def test_a_run_keeps_no_hold_on_its_generator():
    rng = np.random.default_rng(1)
    before = sys.getrefcount(rng)
    sample(standard_normal, identity(2), 10, 0.8, rng=rng)
    assert sys.getrefcount(rng) == before


def test_the_stop_flag_ends_a_run():
    assert not sample(standard_normal, identity(2), 10, 0.8, stop=1)[1][:, transition.LEAPFROGS].any()
