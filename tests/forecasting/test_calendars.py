"""Calendars are checked against pandas' own date ranges."""

import numpy as np
import pandas as pd
import pytest

from bayes_xl import DataError, OptionError
from bayes_xl.forecasting.calendars import moments
from bayes_xl.forecasting.choices import Choices
from bayes_xl.forecasting.python import series_table
from bayes_xl.forecasting.series import read_problem


def read(data, horizon=3, options=None):
    return read_problem(series_table(data, None), horizon, Choices.read(options, {}))


def dated(dates):
    return {"when": list(dates), "sales": np.arange(len(dates)) % 5 + 1.5}


@pytest.mark.parametrize(
    ("frequency", "noun", "season"),
    [
        ("h", "hour", 24),
        ("15min", "period", 96),
        ("bh", "hour", 8),
        ("D", "day", 7),
        ("B", "working day", 5),
        ("W-FRI", "week", 365.25 / 7),
        ("4W", "period", 365.25 / 28),
        ("MS", "month", 12),
        ("ME", "month", 12),
        ("BME", "month", 12),
        ("BMS", "month", 12),
        ("LWOM-FRI", "month", 12),
        ("WOM-1MON", "month", 12),
        ("WOM-3FRI", "month", 12),
        ("BQE", "quarter", 4),
        ("QE", "quarter", 4),
        ("QS-FEB", "quarter", 4),
        ("YE", "year", None),
        ("10D", "period", None),
    ],
)
@pytest.mark.parametrize("newest_first", [False, True])
def test_the_calendar_carries_on_across_gaps(frequency, noun, season, newest_first):
    dates = pd.date_range("1990-01-01", periods=207, freq=frequency)
    given = dates[:200].delete([7, 30, 31])
    problem, notes = read(dated(given[::-1] if newest_first else given), 7)
    assert (problem.calendar.noun, next(iter(problem.seasons), None)) == (noun, season)
    assert list(moments(problem.dates)) == list(dates[200:].to_numpy())
    assert np.flatnonzero(np.isnan(problem.series[0].past)).tolist() == [7, 30, 31]
    assert "3 " in notes[0]


@pytest.mark.parametrize(
    "layout", ["%b %Y", "%B %Y", "%b-%y", "%Y-%m", "%m/%Y", "%YM%m", "%Y %b", "%Y-%m-%d", "%d.%m.%Y", "%Y%m"]
)
def test_months_as_text(layout):
    problem, _ = read(dated(pd.date_range("2021-03-01", periods=20, freq="MS").strftime(layout)), 2)
    assert [str(day)[:10] for day in moments(problem.dates)] == ["2022-11-01", "2022-12-01"]


@pytest.mark.parametrize("layout", ["{y} Q{q}", "{y}Q{q}", "Q{q} {y}", "Q{q}-{y}", "{q}Q{y}", "FY{y} Q{q}"])
def test_quarters_as_text(layout):
    problem, _ = read(dated([layout.format(y=y, q=q) for y in (2022, 2023) for q in (1, 2, 3, 4)]), 1)
    assert (problem.seasons, problem.calendar.label(problem.start)) == ((4,), "Jan 2024")


@pytest.mark.parametrize("count", [12, 17, 40])
@pytest.mark.parametrize(
    "rule",
    [
        pd.offsets.BMonthEnd(),
        pd.offsets.CustomBusinessMonthEnd(weekmask="Sun Mon Tue Wed Thu"),
        pd.offsets.CustomBusinessMonthEnd(holidays=["2021-05-31"]),
        pd.offsets.BMonthBegin(),
        pd.offsets.MonthEnd(),
    ],
)
def test_a_short_series_keeps_its_working_day_of_the_month(rule, count):
    dates = pd.date_range("2021-01-01", periods=count + 24, freq=rule)
    assert list(moments(read(dated(dates[:count]), 24)[0].dates)) == list(dates[count:].to_numpy())


def test_a_pay_day_moves_back_from_a_weekend():
    days = [pd.offsets.BDay().rollback(pd.Timestamp(2022 + at // 12, 1 + at % 12, 25)) for at in range(48)]
    assert list(moments(read(dated(days[:24]), 24)[0].dates)) == days[24:]


def test_years_and_weeks_moved_by_a_holiday():
    assert read(dated(range(2001, 2011)))[0].dates.tolist() == [2011, 2012, 2013]
    fridays = pd.date_range("2024-01-05", periods=20, freq="7D").to_list()
    fridays[12] -= pd.Timedelta(days=1)
    problem, notes = read(dated(fridays))
    assert (problem.calendar.noun, notes) == ("week", [])


def test_the_dates_need_not_come_first():
    months = pd.date_range("2020", periods=9, freq="MS")
    for dates in (months, months.strftime("%b %Y"), 2020 + np.arange(9) / 12):
        problem, _ = read({"sales": np.arange(9) % 4, "when": list(dates)})
        assert (problem.value, problem.calendar.label(problem.start)) == ("sales", "Oct 2020")


def test_a_pandas_index_gives_the_dates():
    for index in (
        pd.period_range("2020-01", periods=9, freq="M"),
        pd.date_range("2020", periods=9, freq="MS"),
    ):
        problem, _ = read(pd.Series(np.arange(9.0) % 4, index))
        assert problem.calendar.label(problem.start) == "Oct 2020"


def test_repeated_dates_are_refused_unless_summed():
    data = {"year": [2001, 2002, 2002, 2003, 2004], "sales": [1, 2, 30, 4, 5]}
    with pytest.raises(DataError, match=r"2002 more than once, in row 2 .* and row 3 .*repeats=sum"):
        read(data)
    assert read(data, 1, "repeats=sum")[0].series[0].past.tolist() == [1, 32, 4, 5]


def test_days_with_no_row_are_zero_on_request():
    data = dated(pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 9, 10, 25, 41], "D"))
    with pytest.raises(DataError, match="gaps=zero"):
        read(data)
    past = read(data, 1, "gaps=zero")[0].series[0].past
    assert (len(past), np.count_nonzero(past)) == (42, 5)


def test_from_splits_the_series():
    data = dated(pd.date_range("2022-01-31", periods=14, freq="ME"))
    for start in ("2023-01-01", "'Jan 2023'", "2023-01-31", "2023"):
        (series,) = read(data, 3, f"from={start}")[0].series
        assert len(series.past) == 12
        np.testing.assert_array_equal(series.actual, [*data["sales"][12:], np.nan])
    with pytest.raises(OptionError, match="after Jan 2022 and up to Feb 2023"):
        read(data, 3, "from=2030-01-01")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (dated([2001, 2002, 2003]), "has 3 values, and a forecast needs at least 4"),
        (dated([2001] * 12 + [2002] * 12), "2001 more than once.*join them into one with DATE"),
        (dated([2001, None, 2003, 2004, 2005]), "no date in row 2"),
        (dated(["Jan 24", "Jan 25", "Jan 26", "Jan 27"]), "could be a day with no year"),
        (dated(["2024-01", "2024-02", "soon", "2024-04"]), '"soon" in row 3 .* not a date'),
        (
            dated(range(2001, 2007)) | {"price": range(6)},
            '"price" was taken as a predictor.* no value for 2007',
        ),
    ],
)
def test_refusals_name_the_place_and_the_remedy(data, message):
    with pytest.raises(DataError, match=message):
        read(data)
