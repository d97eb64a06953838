"""The fit store: fits by handle, the latest in memory and more on disk. Safe to use from any thread."""

import hashlib
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import get_args
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache

from bayes_xl import api, limits, progress
from bayes_xl.engines.fit import Engine, Fit
from bayes_xl.errors import UnknownHandleError
from bayes_xl.functions.store import encoding, store_files
from bayes_xl.functions.store.store_files import Entry
from bayes_xl.version import __version__

HANDLE = re.compile(rf"\b(?:{'|'.join(get_args(Engine))}):[0-9a-f]{{20}}\b")
_MODEL_BYTES = 200_000  # allowed for a bound model, beside its data
_CELL_BYTES = 64  # a cell of its data, as given, parsed and prepared


def _weight(entry: Entry) -> int:
    """The bytes that an entry counts for: at most the whole store, so that a huge fit's handle works."""
    fit = entry.fit
    arrays: list[np.ndarray] = []
    encoding.encode(store_files.results_of(fit), arrays)
    arrays += [extra.values for extra in fit.model.data.extras.values()]
    data = _CELL_BYTES * fit.model.data.rows * len(fit.model.data.columns)
    return min(_MODEL_BYTES + data + sum(np.asarray(array).nbytes for array in arrays), int(_memory.maxsize))


_memory: LRUCache[str, Entry] = LRUCache(limits.STORE_MEMORY_BYTES, _weight)
_turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
_lock = threading.Lock()  # guards both


def handle_of(plan: api.Plan) -> str:
    """Hash a plan's model, used data, options and attachments. Their cells and the host play no part."""
    options = replace(plan.options, given=plan.options.given - {"time_limit"})
    arrays: list[np.ndarray] = []
    contents = encoding.encode([plan.model.data.to_arrays(), plan.attachments], arrays)
    layout = [contents, *((array.dtype.str, array.shape) for array in arrays)]
    inputs = [__version__, plan.engine, plan.model.program.lines, options.to_json(), plan.grid, layout]
    digest = hashlib.sha256(json.dumps(inputs).encode())
    for array in arrays:
        digest.update(array.tobytes())
    return f"{plan.engine}:{digest.hexdigest()[:20]}"


def fit_for(plan: api.Plan) -> tuple[str, Fit]:
    """The plan's handle and fit. It is run only if the store lacks it, however many ask at once."""
    handle = handle_of(plan)
    with _turn(handle):
        if entry := _recall(handle) or store_files.read(handle, plan.model):
            # The same data may now lie in other cells, which the status and later messages must name.
            notes = [*plan.input_notes, *entry.engine_notes]
            entry = entry._replace(
                fit=replace(entry.fit, model=plan.model, options=plan.options, notes=notes)
            )
        else:
            fit = api.run(plan)
            entry = Entry(fit, fit.notes[len(plan.input_notes) :])
        _keep(handle, entry)
        if not store_files.holds(handle):
            store_files.write(handle, entry)
    return handle, entry.fit


def keep(fit: Fit) -> str:
    """Store a fit that no engine made, and give its handle. Its attachments must settle its draws."""
    handle = handle_of(api.Plan(fit.engine, fit.model, fit.options, attachments=fit.attachments))
    with _turn(handle):
        _keep(handle, entry := Entry(fit, fit.notes))
        if not store_files.holds(handle):
            store_files.write(handle, entry)
    return handle


def in_memory(handle: str) -> Fit | None:
    return entry.fit if (entry := _recall(handle)) else None


def get(handle: str) -> Fit:
    if fit := in_memory(handle):
        return fit
    with _turn(handle):
        if not store_files.holds(handle):
            store_files.finish_writing()
        if entry := _recall(handle) or store_files.read(handle):
            _keep(handle, entry)
            return entry.fit
    raise UnknownHandleError(
        f"The fit {handle} isn't stored on this computer. Press Ctrl+Alt+F9 (in LibreOffice, Ctrl+Shift+F9) "
        "to fit it again."
    )


def knows(handle: str) -> bool:
    if not HANDLE.fullmatch(handle):
        return False
    try:
        get(handle)
    except UnknownHandleError:
        return False
    return True


def forget() -> None:
    """Empty the memory, as a restart does."""
    store_files.finish_writing()
    with _lock:
        _memory.clear()


def clear() -> None:
    forget()
    store_files.clear()


def _recall(handle: str) -> Entry | None:
    with _lock:
        return _memory.get(handle)


def _keep(handle: str, entry: Entry) -> None:
    with _lock:
        _memory[handle] = entry


@contextmanager
def _turn(handle: str) -> Iterator[None]:
    """One thread at a time works on a handle. Those that wait can be cancelled."""
    with _lock:
        turn = _turns.setdefault(handle, threading.Semaphore())
    while not turn.acquire(timeout=0.05):
        progress.report("Waiting for the same fit")
    try:
        yield
    finally:
        turn.release()
