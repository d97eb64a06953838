"""One series as a model's data: its rows, the waves of its seasons, and its standardised predictors."""

import numpy as np

from bayes_xl.forecasting.seasons import Waves, usable, waves_for
from bayes_xl.immutable import immutable
from bayes_xl.table import Table

Array = np.ndarray

_LONGEST_DRIFT = 200  # periods in a season whose every period gets an adjustment of its own


@immutable
class History:
    """The past on a model's own scale, and what is known of the periods up to the end of the horizon."""

    y: Array  # NaN where missing
    waves: Waves | None
    cycle: int  # the length of the season that may drift, or 0
    predictors: Array  # (periods, predictors), each with mean 0 and sd 1 in the past
    adjusted: Array  # the values that were seen, less a first estimate of the season, where effects add

    @classmethod
    def of(cls, y: Array, adding: Array, seasons: tuple[float, ...], predictors: Array) -> "History":
        """Describe a series and its seasons.

        `adding` is `y` on the scale on which a season and the predictors add to the level.
        """
        seasons, is_seen = usable(seasons, y), ~np.isnan(y)
        if not seasons:
            return cls(y, None, 0, predictors, adding[is_seen])
        waves = waves_for(adding, seasons, len(predictors), predictors)
        whole = [
            length for length in seasons if length % 1 == 0 and length <= min(_LONGEST_DRIFT, len(y) / 4)
        ]
        adjusted = adding - waves.basis[: len(y)] @ waves.estimates
        return cls(y, waves, round(whole[-1] if whole else seasons[0]), predictors, adjusted[is_seen])

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.y).any())

    @property
    def has_predictors(self) -> bool:
        return bool(self.predictors.shape[1])

    def tables(self) -> tuple[Table, Table]:
        """Make the data of the fit, and those of the periods to simulate."""
        past, rows = len(self.y), np.arange(len(self.predictors))
        is_seen = np.r_[~np.isnan(self.y), np.ones(len(rows) - past, bool)]
        columns = {"age": np.minimum(rows / past, 1) - 0.5}
        if self.has_gaps:
            last_seen = np.maximum.accumulate(np.where(is_seen, rows, -1))
            columns |= {"seen": is_seen * 1.0, "missed": rows - np.r_[-1, last_seen[:-1]] - 1.0}
        matrices = {"waves": self.waves.basis} if self.waves else {}
        matrices |= {"predictors": self.predictors} if self.has_predictors else {}

        def table(part: slice, **more: Array) -> Table:
            plain = Table.from_python(
                {name: each[part] for name, each in columns.items()} | more, totals="keep"
            )
            return plain.with_extras({name: each[part] for name, each in matrices.items()})

        filled = np.where(is_seen[:past], self.y, np.nanmax(self.y))  # no line reads what fills a gap
        fitted = table(slice(past), y=filled)
        return fitted.with_extras({"spreads": self.waves.spreads} if self.waves else {}), table(
            slice(past, None)
        )


def standardised(predictors: Array, is_seen: Array) -> tuple[Array, Array]:
    """Standardise the predictors that vary in the rows that are seen. Returns them, and every one's sd."""
    seen = predictors[: len(is_seen)][is_seen]
    sds = np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0), 0)
    return np.nan_to_num((predictors - seen.mean(axis=0))[:, sds > 0] / sds[sds > 0]), sds
