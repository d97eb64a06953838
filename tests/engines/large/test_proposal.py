import numpy as np
import pytest
from scipy import stats

from bayes_xl.engines.large import pulls
from bayes_xl.engines.large.mixture import Component
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.large.trials import Offers, Trials


def test_a_skewed_proposal_draws_from_its_own_density():
    rng = np.random.default_rng(1)
    points = np.log(rng.exponential(size=(2000, 1)))
    proposal = Proposal.around(np.zeros(1), np.eye(1)).refitted(points, np.ones(2000), 2000)
    assert proposal.skew[0] > 0.2 and len(proposal.components) > 2
    grid = np.sinh(np.linspace(-12, 12, 40_001))
    mass = np.cumsum(np.exp(proposal.log_density(grid[:, None])) * np.gradient(grid))
    assert mass[-1] == pytest.approx(1, abs=1e-4)
    assert stats.kstest(proposal.draw(rng, 50_000).ravel(), lambda x: np.interp(x, grid, mass)).pvalue > 1e-4


def test_a_component_is_scipys_multivariate_t():
    rng = np.random.default_rng(1)
    component, points = (
        Component(0.3, rng.normal(size=3), rng.normal(size=(3, 3)), 6),
        rng.normal(size=(9, 3)),
    )
    theirs = stats.multivariate_t(component.centre, component.factor @ component.factor.T, 6).logpdf(points)
    assert np.allclose(component.log_density(component.squares(points)), np.log(0.3) + theirs)


def test_trials_learn_a_funnel_and_see_that_the_first_proposal_missed_it():
    def log_density(x):
        return stats.norm.logpdf(x[:, 0]) + stats.norm.logpdf(x[:, 1], 0, np.exp(-0.6 * x[:, 0]))

    rng, trials = np.random.default_rng(1), Trials()
    first = proposal = Proposal.around(np.array([0.6, 0]), np.diag([1, 0.7]))
    for _ in range(5):
        x = proposal.draw(rng, 400)
        trials.add(proposal, Offers(x, np.zeros(400), log_density(x), np.zeros(400)))
        proposal = trials.refitted(proposal)
    x = proposal.draw(rng, 20_000)
    weights = np.exp(log_density(x) - proposal.log_density(x))
    assert abs(weights.mean() - 1) < 4.5 * weights.std() / np.sqrt(len(x))
    assert 1 / np.square(weights).mean() > 0.7 > 0.5 > trials.efficiency(first)


def test_polynomials_are_least_squares_fits():
    rng = np.random.default_rng(1)
    z = rng.normal(size=(200, 11))
    pull, sums = np.exp(0.4 * z) + rng.normal(0, 0.1, z.shape), np.zeros((3 * pulls.TERMS, 11))
    pulls.add_up(np.stack([z, pull], axis=1), np.empty(11), sums)
    polynomials, unexplained = pulls.fit_polynomials(sums)
    fits = [
        np.polynomial.polynomial.polyfit(x, y, pulls.TERMS - 1, full=True)
        for x, y in zip(z.T, pull.T, strict=True)
    ]
    assert np.allclose(polynomials.T, [coefficients for coefficients, _ in fits], atol=1e-6)
    assert unexplained == pytest.approx(sum(found[0][0] for _, found in fits) / 200, rel=1e-5)


def test_far_out_a_polynomial_lets_the_whole_pull_grow_no_further():
    polynomials, z = np.zeros((pulls.TERMS, 4)), np.array([2.0, -20, 10, 20])
    polynomials[3], momentum = -1, -z  # a steep cubic, and the normal's own pull
    pulls.kick(polynomials, z, momentum, 1.0)
    assert momentum[0] == -10 and momentum[2] == momentum[3] == -momentum[1] < -10
