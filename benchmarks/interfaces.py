"""Every worksheet function and analysis through each interface, on a small and a large input.

`python -m benchmarks.interfaces [--no-com] [--size SIZE] [NAME ...]`. COM needs `.ci/wine.sh`, and its
times include Wine's.

Each time is of a first call on new data, after one on other data that has compiled the model. Python is the
registry in this process. calc reads and writes a workbook of one formula, or is `run` for an analysis,
without the start of a process, but it reads a fit from disk. HTTP counts the client's JSON. The gaps are the
times over Python's.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import xlsxwriter
from click.testing import CliRunner
from xlsxwriter.utility import xl_range

from bayes_xl.functions import registry, store
from bayes_xl.hosts.cli import main as command_line
from bayes_xl.table.cells import CellError, Range
from benchmarks.formula_sheet import NAME, OpenSheet, Reference, sheet_among
from benchmarks.interface_inputs import Handle, Inputs, Pupils
from benchmarks.windows_excel import Excel
from tests.hosts.excel import wine
from tests.hosts.server.running import Server, to_wire

SIZES = {"small": (Inputs, 30), "large": (Inputs, 10_000), "pupils": (Pupils, 10_000)}
WARMING_ROWS = 1_000  # enough to compile what a large input needs, in a tenth of the time
WORST_SHOWN = 12


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def as_range(argument: Any) -> Range | None:
    if isinstance(argument, Reference):
        return argument.cells
    return None if argument is None else Range(argument if isinstance(argument, list) else [[argument]])


def as_json(argument: Any) -> Any:
    return to_wire(argument.cells) if isinstance(argument, Reference) else argument


def book_of(arguments: Iterable) -> OpenSheet | None:
    return OpenSheet(sheet) if (sheet := sheet_among(arguments)) else None


def reply_of(arguments: Iterable) -> Callable | None:
    return sheet.reply if (sheet := sheet_among(arguments)) else None


class Python:
    def handle(self, name: str, arguments: list) -> Any:
        corner = registry.call(name, [as_range(each) for each in arguments], book=book_of(arguments))[0][0]
        assert not isinstance(corner, CellError), f"{name}: {corner.message}"
        return corner

    def function(self, name: str, arguments: list) -> float:
        return seconds(lambda: self.handle(name, arguments))

    def analysis(self, name: str, inputs: dict) -> float:
        return seconds(
            lambda: registry.run_analysis(
                name, {field: as_range(each) for field, each in inputs.items()}, book_of(inputs.values())
            )
        )


class Calc(Python):
    def __init__(self, folder: Path) -> None:
        self._source, self._target = folder / "in.xlsx", folder / "out.xlsx"

    def function(self, name: str, arguments: list) -> float:
        with xlsxwriter.Workbook(self._source) as workbook:
            sheet = workbook.add_worksheet()
            typed = ",".join(self._typed(workbook, argument) for argument in arguments)
            sheet.write_dynamic_array_formula("A1", f"={name}({typed})")
        return self._command("calc", str(self._source))

    def analysis(self, name: str, inputs: dict) -> float:
        with xlsxwriter.Workbook(self._source) as workbook:
            typed = {field: self._typed(workbook, each).strip('"') for field, each in inputs.items()}
        options = [f"--{field.rstrip('2')}={text}" for field, text in typed.items() if field != "data"]
        return self._command("run", name, str(self._source), *options)

    def _command(self, *words: str) -> float:
        store.forget()
        self._target.unlink(missing_ok=True)  # or else a report would join the earlier ones
        start = time.perf_counter()
        result = CliRunner().invoke(command_line, [*words, "-o", str(self._target)])
        store.forget()  # which waits for a large fit's file, as the end of the process does
        assert result.exit_code == 0, result.output
        return time.perf_counter() - start

    @staticmethod
    def _typed(workbook: xlsxwriter.Workbook, argument: Any) -> str:
        if isinstance(argument, Reference):
            argument.sheet.write(workbook)
            return f"{NAME}!{argument.address}"
        if isinstance(argument, list):
            sheet = workbook.add_worksheet()
            for row, cells in enumerate(argument):
                sheet.write_row(row, 0, cells)
            return f"{sheet.name}!{xl_range(0, 0, len(argument) - 1, len(argument[0]) - 1)}"
        return (
            f'"{argument}"'
            if isinstance(argument, str)
            else ""
            if argument is None
            else str(argument).upper()
        )


class Http:
    def __init__(self, server: Server) -> None:
        self._client = server.client()

    def handle(self, name: str, arguments: list) -> Any:
        corner = self._client.call(name, list(map(as_json, arguments)), reply_of(arguments))[0][0]
        assert not isinstance(corner, dict), corner
        return corner

    def function(self, name: str, arguments: list) -> float:
        self._client.is_running()  # connects
        return seconds(lambda: self.handle(name, arguments))

    def analysis(self, name: str, inputs: dict) -> float:
        body, reply = (
            {"inputs": {field: as_json(each) for field, each in inputs.items()}},
            reply_of(inputs.values()),
        )
        return seconds(lambda: self._client.finish(f"/v1/analyses/{name}", body, reply=reply))


class Com:
    def __init__(self, excel: Excel) -> None:
        self._excel = excel

    def handle(self, name: str, arguments: list) -> Any:
        return self._excel.call(name, [as_range(each) for each in arguments], reply_of(arguments))

    def function(self, name: str, arguments: list) -> float:
        return self._excel.time(name, [as_range(each) for each in arguments], reply=reply_of(arguments))

    def analysis(self, name: str, inputs: dict) -> float:
        return self._excel.time_analysis(
            name, {field: as_range(each) for field, each in inputs.items()}, reply_of(inputs.values())
        )


def measure(interface: Any, name: str, inputs: Any) -> float:
    store.clear()  # Python and calc share this process's
    if isinstance(inputs, dict):
        return interface.analysis(name, inputs)
    arguments = [
        interface.handle(each.name, each.arguments) if isinstance(each, Handle) else each for each in inputs
    ]
    return interface.function(name, arguments)


def rows_of(
    interfaces: dict[str, Any], sizes: list[str], names: list[str]
) -> Iterator[tuple[str, dict[str, float]]]:
    for size in sizes:
        kind, rows = SIZES[size]
        warming = kind(min(rows, WARMING_ROWS), seed=0)
        for index, name in enumerate(kind.names()):
            if names and name not in names:
                continue
            inputs = kind(rows, seed=1 + index).of(name)  # so that no fit is in a store already
            for interface in interfaces.values():
                measure(interface, name, warming.of(name))
            yield (
                f"{name}, {size}",
                {label: measure(each, name, inputs) for label, each in interfaces.items()},
            )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", help="functions in capitals, and analyses in lower case")
    parser.add_argument("--no-com", action="store_true")
    parser.add_argument("--size", choices=SIZES, action="append")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["BAYES_XL_HOME"] = str(folder / "python")
        server = stack.enter_context(Server(folder / "http"))
        interfaces = {"Python": Python(), "calc": Calc(folder), "HTTP": Http(server)}
        if wine.available() and not options.no_com:
            interfaces["COM"] = Com(stack.enter_context(Excel()))
        print(f"{'milliseconds':28}" + "".join(f"{label:>10}" for label in interfaces))
        gaps = []
        for case, times in rows_of(interfaces, options.size or list(SIZES), options.names):
            print(f"{case:28}" + "".join(f"{1e3 * each:10.1f}" for each in times.values()), flush=True)
            gaps += [
                (each - times["Python"], each / times["Python"], case, label) for label, each in times.items()
            ]
    print("\nThe widest gaps:")
    for extra, ratio, case, label in sorted(gaps, reverse=True)[:WORST_SHOWN]:
        print(f"{case:28}{label:6}{1e3 * extra:+9.0f} ms{ratio:8.1f}x")


if __name__ == "__main__":
    main()
