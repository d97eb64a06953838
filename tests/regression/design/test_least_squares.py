import numpy as np
import pytest

from bayes_xl.regression.design.least_squares import short_columns


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-7, 1e-11])
def test_short_columns_keep_the_singular_values_however_nearly_columns_coincide(gap):
    x, w, noise = np.random.default_rng(1).normal(size=(3, 3000))
    matrix, units = np.column_stack([x, 0 * x, w, x + gap * noise]), np.array([1e9, 1, 1e-6, 1])
    short = short_columns(lambda: np.split(matrix * units, 3)) / units
    ours, theirs = (np.linalg.svd(each, compute_uv=False)[:3] for each in (short, matrix))
    assert np.allclose(ours, theirs, rtol=1e-4, atol=0)
