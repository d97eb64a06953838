"""The fit store on disk: a file for each fit, in a folder private to the user.

A file is a zip of `index.json` and the NumPy arrays that it refers to by number.
The store is only a cache. A file that can't be written or read costs a refit, and never an answer.
"""

import json
import os
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bayes_xl import language, limits, resources
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.options import Options
from bayes_xl.errors import BayesError, CancelledError, listing
from bayes_xl.functions.store import encoding
from bayes_xl.model import Model, bind
from bayes_xl.table import Table
from bayes_xl.version import __version__

_INDEX = "index.json"
_QUICK_BYTES = 20_000_000  # a larger fit's answer doesn't wait for its file
_writer = ThreadPoolExecutor(1, "bayes_xl_store")  # Python waits for it before it exits


class Entry(NamedTuple):
    fit: Fit
    engine_notes: list[str]  # the part of the status that holds wherever the data's cells are


def folder() -> Path:
    return resources.user_folder("fits")


def files() -> list[tuple[Path, os.stat_result]]:
    """List the store's files, the most recently used first, with any drafts that a killed process left."""
    found = []
    for item in os.scandir(folder()):
        with suppress(OSError):  # another process may be tidying too
            if item.name.endswith((".npz", ".draft")):
                found.append((Path(item.path), item.stat()))
    return sorted(found, key=lambda file: -file[1].st_mtime_ns)


def clear() -> None:
    finish_writing()
    kept = []
    for path, _ in files():
        try:
            path.unlink(missing_ok=True)
        except PermissionError:  # on Windows, another program has it open
            kept.append(path.name)
    if kept:
        raise BayesError(f"{listing(kept)} in {folder()} can't be deleted. Close Excel, and try again.")


def holds(handle: str) -> bool:
    """Whether a fit is on disk. Asking counts as a use, and puts off its eviction."""
    try:
        os.utime(_path(handle))
    except OSError:
        return False
    return True


def write(handle: str, entry: Entry) -> None:
    arrays: list[np.ndarray] = []
    index = json.dumps(encoding.encode(_contents(handle, entry), arrays))
    size = sum(array.nbytes for array in arrays)
    if size <= _QUICK_BYTES:
        _write_file(handle, index, arrays)
    elif size <= limits.STORE_DISK_BYTES / 2:  # a larger one would push out everything else
        _writer.submit(_write_file, handle, index, arrays)


def finish_writing() -> None:
    """Wait until the large fits that are on their way to the disk have reached it."""
    _writer.submit(int).result()


def _write_file(handle: str, index: str, arrays: list[np.ndarray]) -> None:
    if holds(handle):  # it was asked for again while it waited
        return
    with suppress(OSError):
        descriptor, draft = tempfile.mkstemp(".draft", dir=folder())  # readable by this user alone
        try:
            with open(descriptor, "wb") as file, zipfile.ZipFile(file, "w") as archive:
                archive.writestr(_INDEX, index)
                for number, array in enumerate(arrays):
                    with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, array, allow_pickle=False)
            os.replace(draft, _path(handle))
        finally:
            Path(draft).unlink(missing_ok=True)
        _evict()


def read(handle: str, model: Model | None = None) -> Entry | None:
    """Read a fit, or None if its file is absent or damaged. `model` saves binding the stored one again."""
    if not holds(handle):
        return None
    try:
        with _path(handle).open("rb") as file, zipfile.ZipFile(file) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
            members = (archive.open(name) for name in archive.namelist() if name != _INDEX)
            arrays = [np.lib.format.read_array(member, allow_pickle=False) for member in members]
            return _entry(handle, encoding.decode(json.loads(archive.read(_INDEX)), arrays), model)
    except (CancelledError, MemoryError):
        raise
    except Exception:  # damage shows as any of a dozen errors of zipfile, NumPy and json
        with suppress(OSError):
            _path(handle).unlink()
        return None


def _path(handle: str) -> Path:
    return folder() / f"{handle.replace(':', '-')}.npz"


def _evict() -> None:
    total = 0
    for count, (path, status) in enumerate(files(), 1):
        total += status.st_size
        if total > limits.STORE_DISK_BYTES or count > limits.STORE_FILES:
            with suppress(OSError):
                path.unlink()


def results_of(fit: Fit) -> dict[str, Any]:
    """The fields of a fit but for its model and options, which are stored as their inputs."""
    return {name: value for name, value in vars(fit).items() if name not in ("model", "options")}


def _contents(handle: str, entry: Entry) -> dict[str, Any]:
    fit = entry.fit
    return {
        "identity": [handle, __version__],
        "model": fit.model.program.lines,
        "data": fit.model.data.to_arrays(),
        "options": fit.options.to_json(),
        "results": results_of(fit),
        "engine_notes": entry.engine_notes,
    }


def _entry(handle: str, contents: dict[str, Any], model: Model | None) -> Entry:
    if contents["identity"] != [handle, __version__]:
        raise ValueError("This is another fit's file, or another version's.")
    options = Options.from_json(contents["options"])
    if model is None:
        program = language.parse("\n".join(contents["model"]))
        model = bind(program, Table.from_arrays(contents["data"]), options.settings)
    return Entry(Fit(model=model, options=options, **contents["results"]), contents["engine_notes"])
