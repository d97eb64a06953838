import numpy as np
import pytest

from bayes_xl import graph as g
from bayes_xl import limits
from bayes_xl.graph.scans import successors
from bayes_xl.native import fusion

RNG = np.random.default_rng(1)
ROWS, GROUPS, TERMS = g.Axis(67), g.Axis(5, g.Length.GROUPS), g.Axis(3, g.Length.SHORT)
A, B, HELD = g.variable("a", [GROUPS]), g.variable("b"), g.variable("held")
Z, OWN = g.variable("z", [GROUPS, TERMS]), g.variable("own", [ROWS])
X, DESIGN = g.data(RNG.normal(size=67), [ROWS]), g.data(RNG.normal(size=(3, 67)), [TERMS, ROWS])
GROUP, COUNT = {GROUPS: g.data(RNG.integers(0, 5, 67), [ROWS])}, g.data(RNG.integers(0, 3, 67) * 1.0, [ROWS])
EFFECT = g.take(A, GROUP)
ETA = EFFECT + B * X + HELD
BEFORE, ABOVE = g.variable("before", [ROWS]), g.predecessors(ROWS)
(RECURSION,) = g.scan(ROWS, [g.Lag(BEFORE, ETA + BEFORE / 2, B, ABOVE)])
SEASON, WITHIN = g.predecessors(ROWS, 4), g.predecessors(ROWS, 1, RNG.integers(0, 9, 67))
OTHER, WIDE = g.variable("other", [ROWS]), g.variable("wide", [GROUPS, ROWS])
COUPLED = g.scan(
    ROWS,
    [
        g.Lag(BEFORE, g.exp(-OTHER * BEFORE), g.ONE, WITHIN),
        g.Lag(OTHER, BEFORE + X * X * B * B, g.ZERO, SEASON),
    ],
)
(NESTED,) = g.scan(ROWS, [g.Lag(WIDE, RECURSION * A + WIDE / 3, A, SEASON)])
(BACKWARD,) = g.scan(ROWS, [g.Lag(BEFORE, ETA + BEFORE / 2, B, successors(ABOVE, ROWS))], backward=True)
VALUES = {A: RNG.normal(size=(5, 21)).T, B: RNG.normal(size=21), HELD: np.array([0.5])}
VALUES |= {Z: RNG.normal(size=(21, 5, 3)), OWN: RNG.normal(size=(21, 67))}


@pytest.mark.parametrize("most_shared", [0, 10**6])
@pytest.mark.parametrize(
    "root",
    [
        g.softplus(-ETA) * g.data(3.0) + g.inv_logit(ETA),
        g.where(g.less(X, 0), g.log(ETA), g.normal_cdf(ETA)),
        g.where(g.less(B, 0), X, g.lgamma(g.exp(ETA))),
        g.lgamma(COUNT + g.exp(B)) * ETA,
        ETA - g.total(g.square(ETA), [ROWS]),
        g.total(g.take(Z * B, GROUP) * DESIGN, [TERMS]) + OWN,
        g.take(g.total(g.exp(Z), [TERMS]) * A, GROUP),
        g.total(Z * X, [TERMS, GROUPS]),
        g.lagged(ETA * g.lagged(ETA, ROWS, ABOVE, 0), ROWS, ABOVE, B),
        RECURSION * B,
        COUPLED[0] - g.lagged(COUPLED[1], ROWS, SEASON, 0),
        g.take(RECURSION, {ROWS: g.data(RNG.permutation(67), [ROWS])}),
        RECURSION - g.total(RECURSION, [ROWS]),
        *(NESTED, BACKWARD),
        g.spread(g.exp(B), [ROWS]),
        ETA * A * DESIGN,
        *(EFFECT, X, B, OWN, DESIGN, Z, g.ONE),
    ],
)
def test_fused_code_gives_what_numpy_does(root, most_shared, monkeypatch):
    monkeypatch.setattr(fusion, "_MOST_SHARED", most_shared)
    given = [root, ETA], [g.without(root.axes, [ROWS])[::-1], ()], VALUES, ROWS
    evaluate = fusion.fused(*given)
    for positions in (np.arange(3, 9), np.arange(8, 20), np.arange(40, 67), RNG.integers(67, size=30)):
        for found, expected in zip(evaluate(positions), g.evaluate_at(*given, positions), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-14, strict=True)


@pytest.mark.parametrize(("root", "is_held"), [(RECURSION, False), (COUPLED[0], False), (BACKWARD, True)])
def test_a_recursion_down_the_rows_is_never_held_whole(root, is_held, monkeypatch):
    monkeypatch.setattr(limits, "STORED_NUMBERS", 1000)
    assert (fusion.fused([root], [()], VALUES, ROWS) is None) == is_held
