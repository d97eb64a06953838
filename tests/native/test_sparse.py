import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import splu

from bayes_xl.engines.large.elimination import eliminate
from bayes_xl.native.sparse import SparseCholesky


def factorised(parts, coefficients):
    """The factor of each column of coefficients' sum of the parts."""
    elimination = eliminate(sparse.csr_array(sum(map(abs, parts))), np.inf)
    columns, rows = elimination.pattern.columns, elimination.pattern.rows
    entries = [part[elimination.order[rows], elimination.order[columns]] for part in parts]
    cholesky = SparseCholesky(elimination.pattern, sparse.csr_array(np.transpose(entries)))
    factor = np.empty((cholesky.length, coefficients.shape[1]))
    cholesky.factorise(coefficients, factor)
    return elimination.order, cholesky, factor


@pytest.mark.parametrize("lanes", [1, 8])
@pytest.mark.parametrize("density", [0.01, 0.05, 0.5])
def test_the_factor_and_its_solves_are_lapacks(lanes, density):
    rng = np.random.default_rng(1)
    design = rng.normal(size=(50, 40)) * (rng.random((50, 40)) < density)
    parts, coefficients = [design.T @ design, np.eye(40)], rng.uniform(0.5, 2, (2, lanes))
    order, cholesky, factor = factorised(parts, coefficients)
    given = rng.normal(size=(40, lanes))
    forward, backward = given.copy(), given.copy()
    cholesky.solve(factor, forward)
    cholesky.solve(factor, backward, transposed=True)
    for lane in range(lanes):
        dense = np.linalg.cholesky(np.tensordot(coefficients[:, lane], parts, 1)[np.ix_(order, order)])
        assert np.allclose(dense @ forward[:, lane], given[:, lane])
        assert np.allclose(dense.T @ backward[:, lane], given[:, lane])
        assert np.isclose(factor[-1, lane], -np.log(np.diag(dense)).sum())


def test_a_matrix_that_is_not_positive_definite_spoils_only_its_own_lane():
    coefficients = np.array([[1.0] * 8, [1, 1, -0.5, 1, 1, 1, 1, 1]])
    _, _, factor = factorised([np.ones((3, 3)), np.eye(3)], coefficients)
    assert np.isfinite(factor[-1]).tolist() == (coefficients[1] > 0).tolist()


def test_a_long_chain_and_many_cliques_stay_sparse():
    chain = sparse.diags_array([1.0, 1, 1], offsets=[-1, 0, 1], shape=(30_000, 30_000), format="csr")
    assert eliminate(chain, 100_000).numbers.nnz < 3 * 30_000
    cliques = sparse.kron(sparse.eye_array(1500), np.ones((10, 10)), "csr")
    assert eliminate(cliques, 1500 * 165).numbers.nnz == 1500 * 55


def test_partly_crossed_groups_fill_in_about_as_little_as_in_superlu():
    rng = np.random.default_rng(1)
    pupil = np.arange(6000) // 3
    school = np.where(rng.random(6000) < 0.03, rng.integers(0, 20, 6000), pupil % 20)
    places = np.column_stack([pupil, 2000 + 10 * school + rng.integers(0, 10, 6000)])
    design = sparse.csr_array((np.ones(12_000), places.ravel(), 2 * np.arange(6001)))
    matrix = design.T @ design + sparse.eye_array(2200)
    theirs = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    assert eliminate(matrix.tocsr(), np.inf).numbers.nnz < 1.1 * theirs.L.nnz


def test_nested_groups_fill_nothing_in_and_crossed_ones_are_refused():
    pupil = np.arange(600)
    for teacher, is_cheap in ((pupil // 6, True), (np.random.default_rng(1).integers(0, 100, 600), False)):
        design = sparse.csr_array(
            np.hstack([np.eye(200)[pupil // 3], np.eye(100)[teacher], np.ones((600, 1))])
        )
        links = sparse.csr_array(design.T @ design)
        elimination = eliminate(links, most_updates=2000)
        assert bool(elimination) == is_cheap
        assert not elimination or elimination.numbers.nnz == sparse.tril(links).nnz
