"""The solver of differential equations against closed forms and SciPy."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm

from bayes_xl import graph as g
from bayes_xl.graph.recursion import Recursion
from bayes_xl.model import Objective
from bayes_xl.native import compile_density


def solved(slopes, initial, times, theta):
    """The states, as (state, row), and the gradient of the sum of the first state."""
    rows, t = g.Axis(len(times)), g.variable("t")
    parameters = [g.variable("theta") for _ in theta]
    states = [g.variable("y", [rows]) for _ in initial(*parameters)]
    exprs = [[g.as_expr(e) for e in part] for part in (slopes(t, *states, *parameters), initial(*parameters))]
    found = g.solve_ode(rows, t, states, *exprs, np.array(times, float))
    values = {each: np.array([value], float) for each, value in zip(parameters, theta, strict=True)}
    *arrays, stiff = g.evaluate([*found.states, found.stiff], values)
    value, gradient = compile_density(Objective(g.total(found.states[0], [rows]), tuple(parameters)))(theta)
    np.testing.assert_allclose(value, arrays[0].sum(), rtol=1e-7)
    return np.concatenate(arrays), gradient, stiff[0]


def assert_closed_form(slopes, initial, exact, times, theta):
    times, theta = np.array(times, float), np.array(theta, float)
    states, gradient, _ = solved(slopes, initial, times, theta)
    np.testing.assert_allclose(states[0], exact(times, *theta), rtol=2e-5)
    steps = 1e-6 * np.diag(theta)
    wanted = [(exact(times, *theta + h) - exact(times, *theta - h)).sum() / (2 * h.sum()) for h in steps]
    np.testing.assert_allclose(gradient, wanted, rtol=1e-4, atol=1e-8 * np.abs(wanted).max())


@pytest.mark.parametrize("start", [1e-12, 3.0, 1e12])
def test_decay_keeps_its_digits_at_any_scale_with_rows_in_any_order(start):
    times = [4, 0, 50, 1, 1, 0.3]
    assert_closed_form(
        lambda t, y, k, a: [-k * y], lambda k, a: [a], lambda t, k, a: a * np.exp(-k * t), times, [0.9, start]
    )


def test_the_numpy_loop_gives_the_same(monkeypatch):
    monkeypatch.setattr(Recursion, "compiled_evaluation", None)
    assert_closed_form(
        lambda t, y, r: [r * y * (1 - y)],
        lambda r: [0.1],
        lambda t, r: 1 / (1 + 9 * np.exp(-r * t)),
        [1, 5],
        [1.2],
    )


def test_the_gradient_is_right_at_an_equilibrium():
    exact = lambda t, k, a: a + (2 - a) * np.exp(-k * t)  # noqa: E731
    assert_closed_form(lambda t, y, k, a: [k * (a - y)], lambda k, a: [2], exact, [1, 30], [1.5, 2])


def test_a_short_pulse_at_an_unknown_time_is_not_missed():
    def slopes(t, y, k, at):
        return [g.less(at, t) * g.less(t - at, 0.001) - k * y]

    def exact(t, k, at):
        return (t > at) * np.expm1(0.001 * k) / k * np.exp(-k * (t - at))

    assert_closed_form(slopes, lambda k, at: [0], exact, [1, 7, 9], [0.3, 3.3])


def test_a_long_chain_that_starts_from_zero():
    def slopes(t, *given):
        *y, k = given
        return [k * (source - own) for own, source in zip(y, [*y[1:], 0], strict=True)]

    exact = lambda t, k: (k * t) ** 6 / 720 * np.exp(-k * t)  # noqa: E731
    assert_closed_form(slopes, lambda k: [0] * 6 + [1], exact, [0.5, 6], [1.1])


def test_predators_and_prey_match_scipy():
    def slopes(t, h, p, a, b):
        return [(a - b * p) * h, (0.024 * h - 0.8) * p]

    def exact(times, *theta):
        options = {"t_eval": times, "method": "DOP853", "rtol": 1e-13, "atol": 1e-13}
        return solve_ivp(lambda t, y: slopes(t, *y, *theta), (0, 20), [33, 6], **options).y[0]

    assert_closed_form(slopes, lambda a, b: [33, 6], exact, np.arange(21), [0.55, 0.028])


def test_a_vector_of_states_with_a_rate_for_each_group():
    rng = np.random.default_rng(0)
    rows, units, i = g.Axis(9), g.Axis(3, g.Length.GROUPS), g.Axis(2, g.Length.SHORT)
    j, matrix = i.twin(), np.array([[-1, 0.3], [1, -0.5]])
    groups, times, rates = rng.integers(3, size=9), rng.uniform(0, 4, 9), rng.uniform(0.5, 2, 3)
    rate, t, y = g.variable("rate", [units]), g.variable("t"), g.variable("y", [rows, i])
    own = g.take(rate, {units: g.data(groups, [rows])})
    slope = own * g.total(g.data(matrix, [i, j]) * g.renamed(y, {i: j}), [j])
    (found,) = g.solve_ode(rows, t, [y], [slope], [g.data([1.0, 2.0], [i])], times, groups).states
    wanted = np.array(
        [expm(matrix * k * time) @ [1, 2] for k, time in zip(rates[groups], times, strict=True)]
    )
    np.testing.assert_allclose(
        g.evaluate_over([found], [(rows, i)], {rate: rates[None]})[0][0], wanted, rtol=1e-6
    )
    _, gradient = compile_density(Objective(g.total(found, found.axes), (rate,)))(rates)
    np.testing.assert_allclose(
        gradient, np.bincount(groups, times * (wanted @ matrix.T).sum(1), 3), rtol=1e-5
    )


def test_a_stiff_system_is_solved_or_reported():
    def slopes(t, y, k):
        return [-k * (y - g.cos(t)) - g.sin(t)]

    states, _, stiff = solved(slopes, lambda k: [1], [1, 2], [1e3])
    np.testing.assert_allclose(states[0], np.cos([1, 2]), rtol=1e-6)
    assert not stiff.any()
    states, _, stiff = solved(slopes, lambda k: [1], [1, 2], [1e9])
    assert np.isnan(states).all() and stiff[0]


@pytest.mark.parametrize(
    "slope", [lambda t, y: g.square(y), lambda t, y: 1 / g.square(t - 1), lambda t, y: -0.5 / y]
)
def test_a_solution_that_ends_at_time_1_is_nan_afterwards(slope):
    states, _, _ = solved(lambda t, y, k: [k * slope(t, y)], lambda k: [1], [0.5, 1.5, 2], [1.0])
    assert np.isnan(states[0]).tolist() == [False, True, True]


def _wave(z, width):
    return -2 * g.square(g.sin(z * width / 2) / width)


PULSES = {  # of the time from the centre in widths, each with its area in widths
    "normal": (lambda z, w: g.exp(-g.square(z) / 2), np.sqrt(2 * np.pi)),
    "power of 2": (lambda z, w: g.power(2, -z * z), np.sqrt(np.pi / np.log(2))),
    "student": (lambda z, w: g.power(1 + g.square(z), -4), 5 * np.pi / 16),
    "quotient": (lambda z, w: 1 / (1 + g.square(g.square(g.square(z)))), np.pi / 4 / np.sin(np.pi / 8)),
    "two logistics": (lambda z, w: g.inv_logit(z + 2) - g.inv_logit(z - 2), 4),
    "two tanh": (lambda z, w: g.tanh(z + 1) - g.tanh(z - 1), 4),
    "two normal steps": (lambda z, w: g.normal_cdf(z + 1) * 2 - g.normal_cdf(z - 1) * 2, 4),
    "von Mises": (lambda z, w: g.exp(_wave(z, w)), np.sqrt(2 * np.pi)),
}


@pytest.mark.parametrize("name", PULSES)
def test_a_narrow_smooth_pulse_is_not_missed(name):
    shape, area = PULSES[name]
    for centre, width in (3.3, 1e-3), (4.567, 1e-5), (1.9, 3e-4):

        def slopes(t, y, k, at, w):
            return [shape((t - at) / w, w) / w - k * y]

        states, gradient, _ = solved(slopes, lambda *_: [1], [1, 7], [0.3, centre, width])
        dose = area * np.exp(-0.3 * (7 - centre))
        np.testing.assert_allclose(states[0], [np.exp(-0.3), np.exp(-2.1) + dose], rtol=1e-4)
        np.testing.assert_allclose(gradient[1], 0.3 * dose, rtol=0.02)


def test_a_narrow_pulse_in_a_state_is_not_missed():
    def slopes(t, y, age, at):
        return [g.exp(-g.square((age - at) * 1e3)) * 1e3, 1 + 0 * age]

    states, _, _ = solved(slopes, lambda at: [1, 0], [9], [3.3])
    np.testing.assert_allclose(states[0], 1 + np.sqrt(np.pi), rtol=1e-5)
