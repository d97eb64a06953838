"""Work on several cores, with the same numbers as on one, and a caller who can still be interrupted."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import numpy as np
import threadpoolctl

from bayes_xl import progress

_SECONDS_BETWEEN_REPORTS = 0.05


class Workers:
    """Threads for tasks that release Python's lock. A long task should return once `stop[0]` is set."""

    def __init__(self, cores: int | None = None) -> None:
        self.stop = np.zeros(1, np.int64)
        self.pool = ThreadPoolExecutor(cores or os.cpu_count() or 1, "bayes_xl_sampler")

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop[0] = 1
        self.pool.shutdown(cancel_futures=True)

    def run(
        self,
        task: Callable[[Any], None],
        items: Iterable[Any],
        stage: str,
        fraction: Callable[[], float] | None = None,
    ) -> None:
        """Do `task` for each item. Without `fraction`, progress is the share of the tasks that are done."""
        progress.check()
        errors = np.geterr()  # each thread has its own

        def in_thread(item: Any) -> None:
            with np.errstate(**errors):
                task(item)

        futures = [self.pool.submit(in_thread, item) for item in items]
        while waiting := wait(futures, _SECONDS_BETWEEN_REPORTS).not_done:
            progress.report(stage, fraction() if fraction else 1 - len(waiting) / len(futures))
        for future in futures:
            future.result()


class _SerialAlgebra:
    """Holds BLAS to one thread while any fit runs: its rounding depends on how it splits the work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    @functools.cached_property
    def _controller(self) -> threadpoolctl.ThreadpoolController:
        return threadpoolctl.ThreadpoolController()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


serial_algebra = _SerialAlgebra()
