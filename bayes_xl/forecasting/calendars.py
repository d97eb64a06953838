"""The regular calendar behind some dates. It numbers the periods, and gives the dates of later ones."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Literal

import numpy as np

from bayes_xl.engines.records import Record
from bayes_xl.forecasting.dates import MONTHS
from bayes_xl.immutable import immutable

Array = np.ndarray

_DAY_ZERO = np.datetime64("1899-12-30", "s")  # Excel's, a Saturday
_DAY, _WEEK = 86_400, 604_800  # in seconds
_YEAR = 365.25  # in days
_LAST_DATE = 2_958_465  # 31 December 9999
_USUAL = 0.8  # the share of dates that keep to their weekdays, as holidays move the others
_RECENT = 120  # periods, which show the rule for their day of the month
_DAYS_OF_MONTH = (31, 1, 15, 8, 22, *range(30, 1, -1))  # of those that fit the dates, the first is likeliest
# As NumPy writes them, from Monday: every day, the usual working weeks, and each weekday alone.
_WEEKS = ("1111111", "1111100", "1111110", "1111001", *("0" * at + "1" + "0" * (6 - at) for at in range(7)))
_Roll = Literal["modifiedpreceding", "modifiedfollowing"]
_ROLLS: tuple[_Roll, ...] = ("modifiedpreceding", "modifiedfollowing")


@immutable
class Calendar(Record):
    """Periods that are `step` apart from `origin`, counted in plain numbers, days or months.

    With the unit "slot" they recur each week instead, as working days and opening hours do.
    """

    unit: Literal["number", "day", "month", "slot"]
    noun: str  # what a period is called
    seasons: tuple[float, ...] = ()  # the lengths of its cycles in periods, shortest first
    origin: float = 0
    step: float = 1
    day: int = 1  # of the month, or its last if it has fewer
    weekdays: str = _WEEKS[0]  # on which a month's date may fall
    roll: _Roll = _ROLLS[0]  # which way it moves from any other, within its month
    slots: tuple[int, ...] = ()  # in seconds from the start of a week

    @property
    def has_dates(self) -> bool:
        return self.unit != "number"

    @property
    def number_format(self) -> str:
        """The format in which Excel should show a period."""
        if self.unit in ("number", "month"):
            return "mmm yyyy" if self.has_dates else "0"
        is_intraday = len({slot % _DAY for slot in self.slots}) > 1 or self.step % 1
        return "yyyy-mm-dd hh:mm" if is_intraday else "yyyy-mm-dd"

    def positions(self, dates: Array) -> Array:
        """Number the periods that these dates fall in."""
        if self.unit == "slot":
            weeks, seconds = np.divmod(_seconds(dates), _WEEK)
            return np.asarray(weeks * len(self.slots) + np.searchsorted(self.slots, seconds))
        counts = _months(dates) if self.unit == "month" else dates
        return np.asarray(np.rint((counts - self.origin) / self.step).astype(np.int64))

    def first_from(self, date: float) -> int:
        """Number the first period whose date is not before this one."""
        nearest = self.positions(np.array([date]))
        return int(nearest[0] + (self.dates(nearest)[0] < date - 0.5 / _DAY))

    def dates(self, positions: Array) -> Array:
        """Give the dates of numbered periods, as Excel counts them."""
        if self.unit == "slot":
            weeks, slots = np.divmod(positions, len(self.slots))
            return np.asarray((weeks * _WEEK + np.array(self.slots)[slots]) / _DAY)
        counts = np.asarray(self.origin + self.step * positions, float)
        if self.unit != "month":
            return counts
        months = counts.astype(np.int64)
        days = moments(np.minimum(_first_days(months) + self.day - 1, _first_days(months + 1) - 1))
        moved = np.busday_offset(days.astype("M8[D]"), 0, self.roll, self.weekdays)
        return np.asarray((moved - _DAY_ZERO) / np.timedelta64(1, "D"))

    def label(self, position: int) -> str:
        """Name a period as a sentence would."""
        (date,) = self.dates(np.array([position]))
        if not self.has_dates:
            return f"{date:.15g}" if self.noun == "year" else f"period {date:.15g}"
        moment = moments(date).item()
        month = f"{MONTHS[moment.month - 1][:3]} {moment.year}"
        if self.unit == "month":
            return month
        return f"{moment.day} {month}" + f" {moment:%H:%M}" * ("h" in self.number_format)


NUMBERED = Calendar("number", "period", origin=1)


def moments(dates: Array) -> Array:
    """Turn Excel's counts of days into NumPy's dates, to the second."""
    return _DAY_ZERO + _seconds(dates).astype("m8[s]")


def calendar_of(dates: Array, may_be_sparse: bool = False) -> Calendar | None:
    """Find the calendar that distinct, ascending dates lie on. They must fill half of it, unless sparse."""
    if len(dates) < 2 or np.abs(dates).max() > _LAST_DATE:
        return None
    for read in (
        _numbered,
        _weekly,
        _monthly,
        _evenly_spaced,
        partial(_by_slots, has_closed_days=not may_be_sparse),
    ):
        if calendar := read(dates):
            positions = calendar.positions(dates)
            if np.diff(positions).all() and (may_be_sparse or 2 * len(dates) > np.ptp(positions)):
                return calendar
    return None


def _numbered(dates: Array) -> Calendar | None:
    """Read years, and periods numbered from 0 or 1. As dates, they would begin before 1909."""
    if (dates % 1).any() or not 0 <= dates[0] < 3000 or np.diff(dates).min() > 27:
        return None
    step = int(np.gcd.reduce(np.diff(dates).astype(np.int64)))
    noun = "year" if dates[0] >= 1000 and step == 1 else "period"
    return Calendar("number", noun, origin=float(dates[0]), step=step)


def _weekly(dates: Array) -> Calendar | None:
    """Read dates that are whole weeks apart, apart from a few that a holiday has moved."""
    days = np.floor(dates + 0.5 / _DAY).astype(np.int64)
    weekdays = np.bincount(days % 7)
    weeks = np.rint((days - weekdays.argmax()) / 7).astype(np.int64)
    if weekdays.max() < _USUAL * len(days) or not np.diff(weeks).all():
        return None
    step = int(np.gcd.reduce(np.diff(weeks)))
    if step < np.diff(weeks).min() and _monthly(dates):  # such as the first Monday of each month
        return None
    origin = float(7 * weeks[0] + weekdays.argmax())
    return Calendar("day", "week" if step == 1 else "period", _cycles(_YEAR / 7 / step), origin, 7 * step)


def _monthly(dates: Array) -> Calendar | None:
    """Read dates that are whole months apart, by the rule for the day that gives most of them exactly.

    A rule is a day of the month that moves to certain weekdays: the last working day is the 31st moved back.
    """
    months, days = _months(dates), np.floor(dates + 0.5 / _DAY)
    if not np.diff(months).all():
        return None
    step = int(np.gcd.reduce(np.diff(months)))
    noun = {1: "month", 3: "quarter", 6: "half-year", 12: "year"}.get(step, "period")
    plain = Calendar("month", noun, _cycles(12 / step), float(months[0]), step)
    on = moments(days).astype("M8[D]")
    weeks = [week for week in _WEEKS if np.is_busday(on, week).mean() >= _USUAL]
    rules = (
        replace(plain, weekdays=week, day=day, roll=roll)
        for week, day, roll in product(weeks, dict.fromkeys(_DAYS_OF_MONTH), _ROLLS)
    )
    positions = plain.positions(dates)[-_RECENT:]
    return max(rules, key=lambda rule: np.count_nonzero(rule.dates(positions) == days[-_RECENT:]))


def _evenly_spaced(dates: Array) -> Calendar | None:
    """Read a step that doesn't divide a day, such as 10 days or 5 hours."""
    step = int(np.gcd.reduce(np.diff(_seconds(dates))))
    return Calendar("day", "period", (), float(dates[0]), step / _DAY) if step and _DAY % step else None


def _by_slots(dates: Array, has_closed_days: bool) -> Calendar | None:
    """Read days or times of day. A weekday or a time that is missed twice, and never occurs, is closed."""
    seconds = _seconds(dates)
    step, span = int(np.gcd.reduce(np.diff(seconds))), dates[-1] - dates[0]
    if not step or _DAY % step:
        return None
    times = np.unique(seconds % _DAY) if span >= 2 else np.arange(seconds[0] % step, _DAY, step)
    days = np.unique(seconds // _DAY % 7) if span >= 11 and has_closed_days else np.arange(7)
    slots = tuple((days[:, None] * _DAY + times).ravel().tolist())
    if len(times) > 1:
        noun = {3600: "hour", 1800: "half-hour", 60: "minute"}.get(step, "period")
        return Calendar("slot", noun, _cycles(len(times), len(slots)), slots=slots)
    noun = "day" if len(days) == 7 else "working day"
    return Calendar("slot", noun, _cycles(len(days), _YEAR * len(days) / 7), slots=slots)


def _cycles(*lengths: float) -> tuple[float, ...]:
    return tuple(float(length) for length in dict.fromkeys(lengths) if length >= 2)


def _seconds(dates: Array) -> Array:
    return np.asarray(np.rint(dates * _DAY).astype(np.int64))


def _months(dates: Array) -> Array:
    return moments(dates).astype("M8[M]").astype(np.int64)


def _first_days(months: Array) -> Array:
    return np.asarray((months.astype("M8[M]") - _DAY_ZERO) / np.timedelta64(1, "D"))
