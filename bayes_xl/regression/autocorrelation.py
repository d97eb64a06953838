"""Errors that follow one another in time: the term `ar(t)`, and a note where a formula seems to need it."""

import numpy as np

from bayes_xl.engines.fit import Fit
from bayes_xl.errors import DataError, ModelError
from bayes_xl.immutable import immutable
from bayes_xl.language import write_name, write_number
from bayes_xl.language.formula import Autoregression
from bayes_xl.posterior import points
from bayes_xl.regression.design.outcome import Outcome
from bayes_xl.regression.design.variables import columns_in
from bayes_xl.regression.families import Family
from bayes_xl.regression.writing.script import Prior, Script
from bayes_xl.table import Column, Table

_FAMILIES = ("gaussian", "lognormal")
_DRAWS = 40  # that each row's mean is averaged over
_CORRELATION, _SIGMAS = 0.3, 3.5  # the residuals' correlation must pass both this, and chance
_UNEVEN = 0.2  # of a step, by which a gap may differ from a whole number of steps, as months' lengths do
_DATES = ((1800, 2100), (18264, 73051))  # years, and Excel's dates from 1950 to 2100


@immutable
class SerialErrors:
    """Errors of a stationary autoregression of order 1, in rows that are whole steps apart."""

    time: str  # in the model language, as is `by`
    by: str
    step: float

    def write(self, script: Script, prior: Prior | None, miss: str) -> tuple[str, str, str]:
        """Add the lines for the error `miss`. Gives the parameter, its carry-over and its share of sigma."""
        ar = script.parameter("ar", prior or Prior("dunif(-1, 1)", "ar"))
        steps, kept = script.name("steps"), script.name("kept")
        time, by = self.time, f", by={self.by}" * bool(self.by)
        script.definitions += [
            f"{steps} <- max(round(abs({time} - lag({time}, 0{by}))/{write_number(self.step)}), 1)",
            f"{kept} <- lag(1, 0{by})*{ar}^{steps}",
        ]
        return ar, f"{kept}*lag({miss}, 0{by})", f"sqrt(1 - {kept}^2)"


def read_serial_errors(term: Autoregression, table: Table, family: Family, outcome: Outcome) -> SerialErrors:
    """Check that each series' rows are in order of time, and find the step between them."""
    if family.name not in _FAMILIES or outcome.ended or outcome.errors:
        raise ModelError(
            "ar() takes the family gaussian or lognormal, with no censoring and no se(). For counts over "
            "time, use BAYESFORECAST."
        )
    (time,), by = columns_in([term.time], table), columns_in([term.by] if term.by else [], table)
    codes = by[0].labels().codes if by else np.zeros(table.rows, int)
    order = np.argsort(codes, kind="stable")
    follows = np.diff(codes[order]) == 0
    rows, gaps = order[1:][follows], np.diff(time.numbers()[order])[follows]
    if not len(gaps):
        raise DataError("ar() needs a series of two rows or more. Remove it from the formula.")
    gaps = gaps * (np.sign(np.median(gaps)) or 1)
    if (gaps <= 0).any():
        raise DataError(
            f'ar() needs the rows in order of "{time.name}" with none repeated, but '
            f"{time.place(int(rows[gaps <= 0][0]))} breaks that order. Sort the table. If it has several "
            f"series, name their column, as in ar({write_name(time.name)}, g)."
        )
    step = _step(gaps)
    if (is_odd := _are_uneven(gaps, step)).any():
        raise DataError(
            f'ar() needs whole steps of "{time.name}", such as {step:g}, but '
            f"{time.place(int(rows[is_odd][0]))} is {gaps[is_odd][0]:g} from the row before. Number the "
            "periods in a column, and use that."
        )
    return SerialErrors(write_name(time.name), write_name(by[0].name) if by else "", step)


def autocorrelation(outcome: Outcome, family: str, whole: Table, used: Table, fit: Fit) -> list[str]:
    """Note residuals that follow one another down a column of dates, or down an evenly spaced predictor."""
    if (
        family not in _FAMILIES
        or outcome.ended
        or outcome.errors
        or fit.options.prior_only
        or not fit.trusted
    ):
        return []
    clocks = (each for each in whole.columns.values() if each.name != outcome.label and _is_clock(each, used))
    if (clock := next(clocks, None)) is None:
        return []
    scenario = fit.model.scenario(
        points.equal_draws(fit, _DRAWS), points.generator(fit, points.Stream.PREDICTION)
    )
    blocks = points.row_blocks(scenario.rows, _DRAWS, "Checking the fit")
    mean = np.concatenate([scenario.mean(rows).mean(axis=0) for rows in blocks])
    misses = np.log(outcome.values / mean) if family == "lognormal" else outcome.values - mean
    misses = misses - misses.mean()
    correlation = misses[1:] @ misses[:-1] / (misses @ misses or 1)
    if correlation <= max(_CORRELATION, _SIGMAS / np.sqrt(len(misses))):
        return []
    return [
        f'The residuals follow one another along "{clock.name}" (correlation {correlation:.2f}), so the '
        f"intervals are too narrow. If that is time, add ar({write_name(clock.name)}), or use BAYESFORECAST "
        "to look ahead; if not, a curve may be missing."
    ]


def _is_clock(column: Column, used: Table) -> bool:
    """Whether a column runs one way in whole steps, and either holds dates or is in the formula."""
    if column.is_text or len(column) < 3:
        return False
    try:
        values = column.numbers()
    except DataError:
        return False
    gaps = np.diff(values) * np.sign(values[-1] - values[0])
    if not (gaps > 0).all() or _are_uneven(gaps, _step(gaps)).any() or np.median(gaps) > 1.5 * gaps.min():
        return False
    return column.name in used.columns or any(
        low <= values.min() and values.max() <= high for low, high in _DATES
    )


def _step(gaps: np.ndarray) -> float:
    """Average the shortest gaps, so that months of 28 to 31 days make one step."""
    return float(f"{gaps[gaps < (1 + _UNEVEN) * gaps.min()].mean():.6g}")


def _are_uneven(gaps: np.ndarray, step: float) -> np.ndarray:
    return np.asarray(np.abs(gaps / step - np.rint(gaps / step)) > _UNEVEN)
