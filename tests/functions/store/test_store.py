import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from cachetools import LRUCache
from click.testing import CliRunner

from bayes_xl import api, limits, progress
from bayes_xl.functions import store
from bayes_xl.functions.store import store_files
from bayes_xl.functions.worksheet import fitting
from bayes_xl.hosts.cli import main
from bayes_xl.table.cells import CellError, Origin, Range
from tests.functions.calls import call, code, value
from tests.posterior.models import LINE, RATE, cells, line_data

DATA = line_data()
XY = cells(DATA)


@pytest.fixture(autouse=True)
def runs(monkeypatch, tmp_path):
    """An empty store, and a list that grows with each run of an engine."""
    monkeypatch.setenv("BAYES_XL_HOME", str(tmp_path))
    restart()
    seen, run = [], api.run
    monkeypatch.setattr(api, "run", lambda plan: seen.append(plan) or run(plan))
    return seen


def restart():
    store.forget()
    fitting._spills.clear()


def test_unchanged_inputs_never_refit(runs):
    first = call("QUAP", LINE, XY)
    assert call("QUAP", LINE, XY) == first
    noted = [["Notes", *XY[0]], *([CellError("#N/A"), *row] for row in XY[1:])]
    assert call("QUAP", [[line] for line in LINE.split("; ")], Range(noted, Origin("Other", 3, 3))) == first
    assert call("QUAP", LINE, XY, "time_limit=500") == first
    restart()
    assert call("QUAP", LINE, XY) == first
    assert len(runs) == 1


def test_a_fit_with_no_answer_is_not_tried_again(runs):
    assert code("QUAP", RATE, [["k", "n"], [3, 3]]) == code("QUAP", RATE, [["k", "n"], [3, 3]])
    assert len(runs) == 1


def test_any_change_gives_another_handle(monkeypatch):
    nudged = [*XY[:-1], [XY[-1][0], float(np.nextafter(XY[-1][1], 9))]]
    scaled = LINE.replace("b*x", "b*x*c")
    handles = [
        value("QUAP", LINE, XY),
        value("ULAM", LINE, XY),
        value("QUAP", LINE, nudged),
        value("QUAP", LINE, [["y", "x"], *XY[1:]]),
        value("QUAP", LINE.replace("dexp(1)", "dexp(2)"), XY),
        value("QUAP", LINE, XY, "seed=2"),
        value("QUAP", scaled, XY, None, "c", 2),
        value("QUAP", scaled, XY, None, "c", 3),
        value("GRIDPOSTERIOR", RATE, [["k", "n"], [7, 10]], "p=0:1:5"),
        value("GRIDPOSTERIOR", RATE, [["k", "n"], [7, 10]], "p=0:1:6"),
    ]
    restart()
    for module in (store, store_files):
        monkeypatch.setattr(module, "__version__", "99")
    assert not store.knows(handles[0])
    handles.append(value("QUAP", LINE, XY))
    assert len(set(handles)) == len(handles)
    assert all(map(store.HANDLE.fullmatch, handles))


def test_a_shared_fit_s_status_names_each_caller_s_cells(runs):
    gap = [*XY[:2], [None, 1.0], *XY[2:]]
    here, there = (call("QUAP", LINE, Range(gap, Origin(sheet)), "missing=drop") for sheet in ("A", "B"))
    assert "A!A3" in here[0][1]
    assert there[0][1] == here[0][1].replace("A!", "B!")
    assert len(runs) == 1


def test_concurrent_calls_share_one_fit(runs):
    barrier = threading.Barrier(6)

    def fit(_):
        barrier.wait()
        return call("ULAM", LINE, XY)

    with ThreadPoolExecutor(6) as pool:
        spills = list(pool.map(fit, range(6)))
    assert spills == [spills[0]] * 6
    assert len(runs) == 1


def test_threads_may_read_one_fit_at_once():
    handle = value("QUAP", LINE, XY)
    new = [["x"], [1], [2]]
    readings = [
        ("PREDICT", handle),
        ("SIM", handle, new, 5),
        ("PINTERVAL", handle, 0.5, "mu"),
        ("WAIC", handle),
    ]
    wanted = [call(*reading) for reading in readings]
    store.forget()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda reading: call(*reading), readings * 6)) == wanted * 6


def test_a_cancelled_fit_leaves_nothing_behind():
    with progress.Monitor() as monitor:
        monitor.cancel()
        assert code("ULAM", LINE, XY) == "#N/A"
    assert call("ULAM", LINE, XY)[0][1] == "ok"


def test_a_large_fit_s_answer_does_not_wait_for_its_file(runs, monkeypatch):
    monkeypatch.setattr(store_files, "_QUICK_BYTES", 0)
    store_files._writer.submit((disk_is_free := threading.Event()).wait)
    try:
        handle = value("QUAP", LINE, cells(DATA))
        assert not store_files.holds(handle)
    finally:
        disk_is_free.set()
    restart()
    assert store.knows(handle)
    assert len(runs) == 1


@pytest.mark.parametrize("name", ["QUAP", "ULAM", "GRIDPOSTERIOR"])
def test_a_handle_survives_a_restart(runs, name):
    model = "Größe ~ dnorm(mu, 1); mu <- a[g] + shift; a[g] ~ dnorm(0, 5)"
    data = cells({"g": ["West", "east", "East ", None] * 10, "Größe": DATA["y"]})
    grid = [None] if name == "GRIDPOSTERIOR" else []
    handle = value(name, model, data, *grid, "missing=drop, prob=0.5", "shift", 3)
    readers = ("PRECIS", "HPDI", "WAIC", "PREDICT", "DIAGNOSE", "MODELTEXT")
    before = [call(reader, handle) for reader in readers]
    restart()
    assert [call(reader, handle) for reader in readers] == before
    assert not any(isinstance(block[0][0], CellError) for block in before)
    assert len(runs) == 1


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped", "objects"])
def test_a_damaged_file_is_fitted_again(damage):
    call("QUAP", LINE, XY, "seed=2")
    [(other, _)] = store_files.files()
    spill = call("QUAP", LINE, XY)
    [path] = {path for path, _ in store_files.files()} - {other}
    whole, middle = path.read_bytes(), path.stat().st_size // 2
    if damage == "objects":
        np.savez(path, index=np.array([{}]))
    else:
        flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
        damaged = {"empty": b"", "cut": whole[:middle], "flipped": flipped, "swapped": other.read_bytes()}
        path.write_bytes(damaged[damage])
    restart()
    [[error, message]] = call("PRECIS", spill)
    assert error.code == "#REF!"
    assert "Ctrl+Alt+F9" in message
    assert call("QUAP", LINE, XY) == spill
    assert call("PRECIS", spill) == spill[1:]


def test_the_least_recently_used_fits_go_first(monkeypatch):
    first = value("QUAP", LINE, XY)
    monkeypatch.setattr(limits, "STORE_DISK_BYTES", 3.5 * store_files.files()[0][1].st_size)
    monkeypatch.setattr(store, "_memory", LRUCache(1000, store._weight))
    handles = []
    for seed in range(2, 7):
        handles.append(value("QUAP", LINE, XY, f"seed={seed}"))
        assert store.knows(first)
    assert (len(store._memory), len(store_files.files())) == (1, 3)
    assert not store.knows(handles[0])
    assert value("QUAP", LINE, XY, "seed=2") == handles[0]
    assert store.knows(handles[0])


def test_fits_work_where_nothing_can_be_written(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("BAYES_XL_HOME", str(tmp_path / "file" / "home"))
    spill = call("QUAP", LINE, XY)
    assert call("PRECIS", spill) == spill[1:]


def test_the_files_are_private_and_hold_only_used_columns():
    call("QUAP", LINE, [[*row, "secret"] for row in XY])
    [(path, status)] = store_files.files()
    assert b"secret" not in path.read_bytes()
    assert os.name == "nt" or not (status.st_mode | path.parent.stat().st_mode) & 0o077


def test_the_command_shows_and_clears_the_store():
    handle = value("QUAP", LINE, XY)
    assert "1 fit " in CliRunner().invoke(main, ["store"]).output
    assert "Removed 1 fit " in CliRunner().invoke(main, ["store", "clear"]).output
    restart()
    assert not store.knows(handle)


def test_a_fit_read_from_disk_gets_its_cells_and_time_limit_back(runs):
    arguments = "QUAP", LINE, Range(XY, Origin("Data")), "time_limit=600"
    handle = value(*arguments)
    store.forget()
    call("WAIC", handle)
    call(*arguments)
    fit = store.get(handle)
    assert ("Data!B2" in fit.model.outcome.places(0), fit.options.time_limit, len(runs)) == (True, 600, 1)


def test_clearing_goes_on_past_a_file_that_is_open(monkeypatch):
    for seed in (1, 2, 3):
        value("QUAP", LINE, XY, f"seed={seed}")
    held, unlink = store_files.files()[0][0], Path.unlink

    def as_on_windows(path, missing_ok):
        if path == held:
            raise PermissionError
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    result = CliRunner().invoke(main, ["store", "clear"])
    assert (result.exit_code, held.name in result.stderr) == (1, True)
    assert [path for path, _ in store_files.files()] == [held]
