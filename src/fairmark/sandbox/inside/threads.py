"""A sandbox has one process and no shared memory, so the pools and locks of multiprocessing use threads.

A pool of processes becomes one thread: its tasks were not written to share their globals while they run.
"""

import sys
from copy import copy
from types import ModuleType
from typing import Any

_LOCKS = ("Lock", "RLock", "Semaphore", "BoundedSemaphore", "Condition", "Event", "Barrier")


def adjust_multiprocessing(multiprocessing: ModuleType) -> None:
    import threading  # Slow to fork, so only where the student's code or a library has it already.

    replacements = {name: getattr(threading, name) for name in _LOCKS} | {"Pool": _pool}
    for name, replacement in replacements.items():
        setattr(multiprocessing, name, replacement)
        setattr(multiprocessing.context.BaseContext, name, staticmethod(replacement))


def _pool(
    processes: Any = None, initializer: Any = None, initargs: Any = (), maxtasksperchild: Any = None
) -> Any:
    from multiprocessing.pool import ThreadPool

    return ThreadPool(1, initializer, initargs)


def adjust_executor(process: ModuleType) -> None:
    from concurrent.futures import ThreadPoolExecutor

    class ProcessPoolExecutor(ThreadPoolExecutor):
        def __init__(
            self,
            max_workers: Any = None,
            mp_context: Any = None,
            initializer: Any = None,
            initargs: Any = (),
            **_: Any,
        ) -> None:
            super().__init__(1, initializer=initializer, initargs=initargs)

    for module in (process, sys.modules["concurrent.futures"]):
        vars(module)["ProcessPoolExecutor"] = ProcessPoolExecutor


def adjust_data_loader(dataloader: ModuleType) -> None:
    """Batches are made in the caller's thread. The loader still says what it was asked for."""
    usual = dataloader.DataLoader.__iter__

    def without_workers(loader: Any) -> Any:
        if loader.num_workers:
            loader = copy(loader)
            vars(loader).update(num_workers=0, timeout=0, persistent_workers=False, prefetch_factor=None)
        return usual(loader)

    dataloader.DataLoader.__iter__ = without_workers
