"""How a formula's predictors depend on each other, from one pass over the rows."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from bayes_xl import progress
from bayes_xl.regression.design.matrix import Predictor

_BLOCK_ROWS = 4096
_LEAST_EIGENVALUE = 1e-8  # of the columns' cosines. Their sums of products then keep half of the digits


def short_columns(blocks: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """Make a few rows whose columns have the lengths and angles of those of a matrix, given in `blocks`.

    Sums of products are far quicker than a QR factorisation, which takes over where they lose too much.
    """
    products = functools.reduce(np.add, (block.T @ block for block in blocks()))
    lengths = np.sqrt(np.diag(products))
    if np.isfinite(products).all() and (is_used := lengths > 0).any():
        used = lengths[is_used]
        values, vectors = np.linalg.eigh(products[is_used][:, is_used] / used / used[:, None])
        if values[0] > _LEAST_EIGENVALUE:
            short = np.zeros(products.shape)
            short[: len(values), is_used] = (vectors * np.sqrt(values)).T * used
            return short
    triangle = np.empty((0, len(products)))
    for block in blocks():
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    return triangle


def _normalised(columns: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(columns, axis=0)
    return columns / np.where(lengths > 0, lengths, 1)


class LeastSquares:
    """Holds short columns that have the same lengths and angles as the predictors."""

    def __init__(self, predictors: Sequence[Predictor], rows: int) -> None:
        self.rows = rows
        columns = [predictor.values for predictor in predictors]
        # Centring first keeps the digits of a column such as dates.
        means = np.array([p.values.mean() if p.sd else p.values[0] for p in predictors])

        def blocks() -> Iterator[np.ndarray]:
            for start in range(0, rows, _BLOCK_ROWS):
                progress.report("Checking the data", start / rows)
                block = np.ones((len(columns) + 1, min(rows - start, _BLOCK_ROWS)))
                for own, values, mean in zip(block[1:], columns, means, strict=True):
                    np.subtract(values[start : start + _BLOCK_ROWS], mean, out=own)
                yield block.T

        short = short_columns(blocks)
        self._ones, self._centred, self._means = short[:, :1], short[:, 1:], means
        self._positions = {predictor: at for at, predictor in enumerate(predictors)}

    def unit_columns(self, predictors: Sequence[Predictor]) -> np.ndarray:
        """Give columns of length 1, or 0. They are centred if one of them is the intercept."""
        return _normalised(self._columns(predictors))

    def own_sds(self, predictors: Sequence[Predictor]) -> dict[Predictor, float]:
        """Give the sd of the part of each predictor that all the others don't explain."""
        columns = self._columns(predictors)
        inflation = np.linalg.norm(np.linalg.pinv(_normalised(columns)), axis=1)
        sds = np.linalg.norm(columns, axis=0) / inflation / np.sqrt(self.rows)
        return dict(zip(predictors, sds.tolist(), strict=True))

    def combination(self, target: Predictor, predictors: Sequence[Predictor]) -> np.ndarray:
        """Give the weights by which the predictors make up the target. The intercept's is left at 0."""
        columns = self._columns([*predictors, target])
        lengths = np.linalg.norm(columns[:, :-1], axis=0)
        return np.linalg.lstsq(columns[:, :-1] / lengths, columns[:, -1])[0] / lengths

    def _columns(self, predictors: Sequence[Predictor]) -> np.ndarray:
        """Give the predictors' short columns, centred if there is an intercept."""
        is_centred = any(not predictor.parts for predictor in predictors)
        at = [self._positions[predictor] for predictor in predictors]
        means = self._means[at] * [not (is_centred and predictor.parts) for predictor in predictors]
        return self._centred[:, at] + self._ones * means
