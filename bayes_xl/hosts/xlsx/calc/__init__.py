"""Recalculating a workbook file."""

from os import PathLike
from pathlib import Path

from bayes_xl.hosts.xlsx.calc.changes import edits_by_sheet, fingerprints_of
from bayes_xl.hosts.xlsx.calc.fingerprints import store_fingerprints
from bayes_xl.hosts.xlsx.calc.schedule import Schedule
from bayes_xl.hosts.xlsx.calc.tasks import Problem
from bayes_xl.hosts.xlsx.file.package import Package
from bayes_xl.hosts.xlsx.file.rewriting import rewrite_formulas
from bayes_xl.hosts.xlsx.file.sheet_edit import edit_sheet
from bayes_xl.hosts.xlsx.file.workbook import Workbook
from bayes_xl.immutable import immutable
from bayes_xl.sheet.spelling import as_stored

_RANDOM = "Its random numbers are the same on each run of calc, while Excel draws new ones each time."


@immutable
class CalcSummary:
    """How many formulas a workbook has, and what there is to say about its cells."""

    formulas: int
    failures: dict[str, str]  # by address, such as "Model!F1": what is wrong there
    warnings: dict[str, str]
    notes: dict[str, str]  # where nothing is wrong, but Excel would show other numbers


def calculate(source: str | PathLike[str], target: str | PathLike[str]) -> CalcSummary:
    """Write `source` to `target` with its formulas calculated, even if cells fail. They may be one file."""
    package = Package.open(Path(source))
    package.check_destination(Path(target))
    outcome = recalculate(package)
    package.save(Path(target))
    return outcome


def recalculate(package: Package) -> CalcSummary:
    """Calculate a workbook's formulas, and put the results into its parts."""
    rewrite_formulas(Workbook(package), lambda text, *_: as_stored(text))
    book = Workbook(package)
    schedule = Schedule(book)
    schedule.run()
    for sheet, edits in edits_by_sheet(schedule.tasks).items():
        edit_sheet(book, sheet, edits)
    store_fingerprints(package, fingerprints_of(book, schedule.tasks))
    problems = [task.problem for task in schedule.tasks if task.problem]
    notes = {
        task.stored.cell.origin.address(): _RANDOM for task in schedule.tasks if task.draws and task.result
    }
    return CalcSummary(len(schedule.tasks), _by_address(problems, True), _by_address(problems, False), notes)


def _by_address(problems: list[Problem], fails: bool) -> dict[str, str]:
    return {problem.cell.origin.address(): problem.message for problem in problems if problem.fails == fails}
