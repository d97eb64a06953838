"""The first formula of a session, from the start of a Python process to its answer.

usage: python -m benchmarks.cold [--baseline PATH] [ROUTE ...]

Bytecode and kernels are on disk, as they are after `bayes-xl install`. Each time is the least of five.
The route `windows` needs `.ci/wine.sh`.
"""

import argparse
import functools
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import xlsxwriter

from bayes_xl.hosts.server.client import Client
from benchmarks.baseline import CHECKOUT, environment
from tests.hosts.excel import wine
from tests.hosts.server.running import free_port

LINE = "y ~ dnorm(a + b*x, s); a ~ dnorm(0, 1); b ~ dnorm(0, 1); s ~ dexp(1)"
MODELS = {"QUAP": LINE, "ULAM": LINE, "BAYESGLM": "y ~ x"}
ROWS = [["x", "y"], *([random.Random(row).random(), row / 30] for row in range(30))]
REPEATS, IDLE_SECONDS, PORT = 5, 2, free_port()
SESSION = ExitStack()

# As the process that the Windows add-in starts, without xlwings and COM, which need Windows.
EXCEL = """
import json, sys
from bayes_xl.hosts import warm_up
getattr(warm_up, "collect_rarely", int)()  # which version 0.1.0 lacks
from bayes_xl.functions import registry
from bayes_xl.hosts.excel import buttons, cell_calls, formulas, waiting
from bayes_xl.table.cells import Range
name, *arguments = json.loads(sys.argv[1])
print(registry.call(name, list(map(Range, arguments)))[0][1], flush=True)
"""
# That process itself, under Wine: all but the wait for a client over COM, whose call is made directly.
WINDOWS = """
import json, runpy, sys
checkout, (name, *arguments) = sys.argv[1], json.loads(sys.argv[2])
sys.path.insert(0, checkout)
sys.pycache_prefix, sys.dont_write_bytecode = sys.argv[3], False

def answer(*_):
    from bayes_xl.hosts.excel import udfs
    reply = getattr(udfs, name)(None, *((tuple(map(tuple, rows)),) for rows in arguments))
    while reply[0][0].startswith("\\x01"):
        reply = udfs.wait(None)
    print(reply[0][1], flush=True)
    raise SystemExit

import pythoncom, pywintypes
pywintypes.IID = lambda text, iid=pywintypes.IID: answer() if text == checkout else iid(text)
runpy.run_module("bayes_xl.hosts.excel", run_name="__main__")
"""


@contextmanager
def python(checkout, home, *arguments):
    command = [sys.executable, "-P", *map(str, arguments)]
    with subprocess.Popen(command, env=environment(checkout, home), stdout=subprocess.PIPE) as process:
        yield process


def excel(checkout, home, name):
    start = time.perf_counter()
    with python(checkout, home, "-c", EXCEL, json.dumps([name, [[MODELS[name]]], ROWS])) as process:
        assert process.stdout.readline().strip() == b"ok"
        return time.perf_counter() - start


@functools.cache
def machine():
    return SESSION.enter_context(wine.Windows(SESSION.enter_context(tempfile.TemporaryDirectory())))


def windows(checkout, home, name):
    rows = [ROWS[0], *([x + random.random(), y] for x, y in ROWS[1:])]  # since the store is kept
    given = f"Z:{checkout}", json.dumps([name, [[MODELS[name]]], rows]), f"Z:{machine().home / 'bytecode'}"
    start = time.perf_counter()
    process = machine().start(wine.PYTHON, "-c", WINDOWS, *given)
    assert (said := process.stdout.readline()).strip() == b"ok", said + process.stdout.read1()
    taken = time.perf_counter() - start
    process.wait()
    return taken


def calc(checkout, home, name):
    with xlsxwriter.Workbook(home / "in.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate(ROWS):
            sheet.write_row(row, 0, cells)
        sheet.write_dynamic_array_formula("D1", f'={name}("{MODELS[name]}",A1:B{len(ROWS)})')
    start = time.perf_counter()
    with python(
        checkout, home, "-m", "bayes_xl", "calc", home / "in.xlsx", "-o", home / "out.xlsx"
    ) as process:
        assert b"0 failed" in process.stdout.readline()
        return time.perf_counter() - start


def server(checkout, home, name, idle=0):
    """The formula starts the server, as in LibreOffice."""
    with python(checkout, home, "-m", "bayes_xl", "serve", "--port", PORT) as process:
        process.stdout.readline()  # its files are now as `install` leaves them
        process.kill()
    client, start = Client(home / "server"), time.perf_counter()
    with python(checkout, home, "-m", "bayes_xl", "serve") as process:
        try:
            process.stdout.readline()  # it is listening
            if idle:
                time.sleep(idle)
                start = time.perf_counter()
            assert client.call(name, [MODELS[name], ROWS])[0][1] == "ok"
            return time.perf_counter() - start
        finally:
            client.close()
            process.kill()


def login(checkout, home, name):
    """The server started earlier, as it does at login for the Office.js add-in."""
    return server(checkout, home, name, IDLE_SECONDS)


ROUTES = {route.__name__: route for route in (excel, calc, server, login, *[windows] * wine.available())}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("routes", nargs="*", default=list(ROUTES))
    parser.add_argument("--baseline")
    options = parser.parse_args()
    checkouts = [CHECKOUT, *filter(None, [options.baseline])]
    for route in options.routes:
        for name in MODELS:
            times = [[] for _ in checkouts]
            for _ in range(REPEATS):
                for checkout, own in zip(checkouts, times, strict=True):
                    with tempfile.TemporaryDirectory() as home:
                        own.append(ROUTES[route](checkout, Path(home), name))
            ours, *theirs = map(min, times)
            against = "".join(f", {ours / each:.2f} of the baseline's {each:.3f} s" for each in theirs)
            print(f"{route:8}{name:9}{ours:.3f} s{against}", flush=True)


if __name__ == "__main__":
    with SESSION:
        main()
