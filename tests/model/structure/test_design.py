import numpy as np
import pytest

from bayes_xl.model.structure.design import Design


@pytest.mark.parametrize(("full", "scattered"), [(3, 2), (4, 0), (0, 2)])
def test_a_design_acts_as_its_dense_matrix(full, scattered):
    rng, rows, width = np.random.default_rng(1), 150_000, 9
    columns = [np.asarray(rng.integers(3)) for _ in range(full)]  # some fall together
    columns += [rng.integers(2, width, rows) for _ in range(scattered)]
    terms, dense = [(each, rng.normal(size=rows)) for each in columns], np.zeros((rows, width))
    for each, weights in terms:
        dense[np.arange(rows), each] += weights
    design, x, weights = Design.of(terms, (rows, width)), rng.normal(size=width), rng.random(rows)
    assert np.allclose(design.times(x), dense @ x)
    assert np.allclose(design.transposed_times(weights), weights @ dense)
    assert np.allclose(design.dense(slice(7, 90)).T, dense[7:90]) and np.allclose(
        design.matrix().toarray(), dense
    )
    assert np.allclose(design.cross_product(weights).matrix(width).toarray(), dense.T * weights @ dense)
