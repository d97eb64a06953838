"""What each POST does. An operation checks the whole of its request before it starts any work."""

import base64
import contextvars
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from bayes_xl import limits
from bayes_xl.functions import assist, registry
from bayes_xl.functions.spec import AnalysisSpec
from bayes_xl.hosts.live_workbook import LiveWorkbook
from bayes_xl.hosts.server import examples, wire
from bayes_xl.hosts.server.wire import RefusedError, expect
from bayes_xl.hosts.server.work import Answer, Jobs, Lane, lane_of
from bayes_xl.immutable import immutable
from bayes_xl.reports.layout.names import sheet_names
from bayes_xl.reports.layout.plain_text import shown_rows
from bayes_xl.table.cells import Range
from bayes_xl.table.roles import Roles

T = TypeVar("T")
_PREVIEW_ROWS = 40


@immutable
class Request:
    body: dict[str, Any]
    size: int
    jobs: Jobs

    def start(
        self, work: Callable[[], Answer], lane: Lane, share: int = 1, book: LiveWorkbook | None = None
    ) -> Answer:
        return self.jobs.start(work, lane, self.size // share, book)

    def texts(self, name: str) -> list[str]:
        texts = expect(self.body.get(name, []), list, f'"{name}"')
        return [expect(text, str, f'Each of "{name}"') for text in texts]

    def roles(self) -> Roles | None:
        outcome = expect(self.body.get("outcome", ""), str, '"outcome"')
        return Roles(outcome, tuple(self.texts("predictors"))) if outcome else None

    def range(self, name: str) -> Range:
        given = wire.given(self.body.get(name))
        if given is None:
            raise RefusedError(f'"{name}" is missing.')
        return given


Operation = Callable[..., list[Answer]]


def calls(request: Request) -> list[Answer]:
    batch = expect(request.body.get("calls"), list, '"calls"')
    if len(batch) > limits.SERVER_BATCH:
        raise RefusedError(f"The batch has {len(batch):,} calls; the limit is {limits.SERVER_BATCH:,}.", 413)
    blocking = expect(request.body.get("blocking", False), bool, '"blocking"')
    work = _cells_in_limited_time if blocking else _cells
    checked = [wire.call(each) for each in batch]
    names = {call.name for call in checked}
    lanes = {name: lane_of(registry.functions().get(name.upper())) for name in names}
    slow = sum(lanes[call.name] is not None for call in checked)

    def start(call: wire.Call, lane: Lane) -> Answer:
        book = LiveWorkbook(wire.given)
        return request.start(partial(work, call, book), lane, slow, book)

    return [start(call, lane) if (lane := lanes[call.name]) else _cells(call) for call in checked]


def _cells(call: wire.Call, book: LiveWorkbook | None = None) -> Answer:
    return {"cells": registry.call(call.name, call.arguments, call.cell, book)}


def _cells_in_limited_time(call: wire.Call, book: LiveWorkbook) -> Answer:
    """Out of sight of the job's monitor, a fit keeps to the time limit of a cell that can't be cancelled."""
    return contextvars.Context().run(_cells, call, book)


def jobs(request: Request) -> list[Answer]:
    wanted, unwanted = request.texts("jobs"), request.texts("cancel")
    for name, reply in expect(request.body.get("replies", {}), dict, '"replies"').items():
        request.jobs.reply(name, reply)
    for name in unwanted:
        request.jobs.cancel(name)
    return [{"job": name} for name in wanted]


def analysis(request: Request, name: str) -> list[Answer]:
    spec = _analysis(name)
    fields = expect(request.body.get("inputs"), dict, '"inputs"')
    if unknown := fields.keys() - {field.name for field in spec.fields}:
        raise RefusedError(f'The analysis "{name}" has no field "{min(unknown)}".')
    inputs = {field: given for field, value in fields.items() if (given := wire.given(value)) is not None}
    as_workbook = expect(request.body.get("workbook", False), bool, '"workbook"')
    taken = request.texts("taken")
    book = LiveWorkbook(wire.given)

    def work() -> Answer:
        report = registry.run_analysis(name, inputs, book)
        if not as_workbook:
            rows = shown_rows(report.summary[: _PREVIEW_ROWS + 1])
            return {"report": report, "preview": {"rows": rows, "more": len(report.summary) - len(rows)}}
        from bayes_xl.hosts.xlsx.render.draft import render

        names = sheet_names([sheet.name for sheet in report.sheets], taken)
        sheets = [replace(sheet, name=free) for sheet, free in zip(report.sheets, names, strict=True)]
        outlines = [replace(sheet, cells=[], formats=[]) for sheet in sheets]
        return {"report": replace(report, sheets=outlines), "workbook": _base64(render(sheets))}

    return [request.start(work, "fit", book=book)]


def proposal(request: Request, name: str) -> list[Answer]:
    spec, data, roles = _analysis(name), request.range("data"), request.roles()
    return [request.start(lambda: {"inputs": spec.propose(data, roles)}, "read")]


def columns(request: Request) -> list[Answer]:
    data = request.range("data")
    return [request.start(lambda: {"columns": assist.offered_columns(data)}, "read")]


def check(request: Request) -> list[Answer]:
    model, data = request.range("model"), wire.given(request.body.get("data"))
    return [request.start(lambda: {"text": assist.check_model(model, data)}, "read")]


def templates(request: Request) -> list[Answer]:
    data, roles = request.range("data"), request.roles()

    def work() -> Answer:
        by_outcome = assist.model_templates(data, roles).values()
        return {"templates": {title: lines for models in by_outcome for title, lines in models.items()}}

    return [request.start(work, "read")]


def free_names(request: Request) -> list[Answer]:
    return [{"names": sheet_names(request.texts("wanted"), request.texts("taken"))}]


def example(request: Request, name: str) -> list[Answer]:
    path = _named(examples.by_name(), name, "example")
    return [request.start(lambda: {"workbook": _base64(examples.for_office(path))}, "read")]


def _analysis(name: str) -> AnalysisSpec:
    return _named(registry.analyses(), name, "analysis")


def _named(known: dict[str, T], name: str, what: str) -> T:
    if name not in known:
        raise RefusedError(f'There is no {what} "{name}".', 404)
    return known[name]


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode("ascii")


BY_PATH: dict[str, Operation] = {
    "/v1/calls": calls,
    "/v1/jobs": jobs,
    "/v1/analyses/{name}": analysis,
    "/v1/analyses/{name}/proposal": proposal,
    "/v1/columns": columns,
    "/v1/check": check,
    "/v1/templates": templates,
    "/v1/sheet-names": free_names,
    "/v1/examples/{name}": example,
}
