"""Runs work in forked workers, which inherit the collected checks and the recording."""

import gc
import multiprocessing
import os
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from fairmark.core.errors import GraderError
from fairmark.core.steady import can_fork

if sys.platform == "linux":
    from fairmark.sandbox.host.kernel import die_with_parent

Item = TypeVar("Item")
Value = TypeVar("Value")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_parallel(
    work: Callable[[Item], Value], items: Iterable[Item], jobs: int
) -> Iterator[tuple[Item, Value | Exception]]:
    """Yield each item with `work(item)` as it finishes, or with the exception if it raised or died.

    `ProcessPoolExecutor` will not do: there, one worker's death fails all the work that is left.
    """
    todo = list(items)
    if jobs <= 1 or len(todo) <= 1 or not can_fork() or multiprocessing.current_process().daemon:
        yield from ((item, _attempt(work, item)) for item in todo)
        return
    waiting = deque(range(len(todo)))
    workers: dict[Connection, tuple[Any, deque[int]]] = {}
    # A worker and its sandboxes take turns, which is quickest on one core. That is safe only if every core
    # is ours: with fewer jobs, two runs could crowd the same cores and leave the others idle.
    cores = os.sched_getaffinity(0)
    places, started = [{core} for core in cores] if jobs == len(cores) else [cores], 0
    gc.freeze()  # Or each worker's first collection would copy every page.
    try:
        while waiting or any(queue for _, queue in workers.values()):
            while waiting and len(workers) < min(jobs, len(todo)):
                ours, theirs = multiprocessing.Pipe()
                arguments = (work, todo, theirs, [ours, *workers], places[started % len(places)])
                started += 1
                process = multiprocessing.get_context("fork").Process(
                    target=_serve, args=arguments, daemon=True
                )
                process.start()
                theirs.close()
                workers[ours] = (process, deque())
            for connection, (_, queue) in workers.items():
                # A second item in hand saves a wait, except near the end, where it could idle a worker.
                while waiting and len(queue) < 1 + (len(waiting) > 8 * jobs):
                    queue.append(waiting.popleft())
                    with suppress(OSError):
                        connection.send(queue[-1])
            for ready in wait(list(workers)):
                assert isinstance(ready, Connection)
                process, queue = workers[ready]
                try:
                    value = ready.recv()
                except (EOFError, OSError):
                    process.join()
                    workers.pop(ready)
                    ready.close()
                    waiting.extendleft(list(queue)[1:])
                    value = GraderError(f"A grading process ended unexpectedly (status {process.exitcode}).")
                if queue:
                    yield todo[queue.popleft()], value
    finally:
        gc.unfreeze()
        for connection, (process, _) in workers.items():
            process.kill()
            process.join()
            connection.close()


def _attempt(work: Callable[[Item], Value], item: Item) -> Value | Exception:
    try:
        return work(item)
    except Exception as error:
        if os.environ.get("FAIRMARK_DEBUG"):
            traceback.print_exc()
        return error


def _serve(
    work: Callable[[Any], Any],
    items: Sequence[Any],
    pipe: Connection,
    others: list[Connection],
    cores: set[int],
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    die_with_parent()
    with suppress(OSError):
        os.sched_setaffinity(0, cores)
    for other in others:
        other.close()
    with suppress(EOFError, OSError):
        while True:
            value = _attempt(work, items[pipe.recv()])
            try:
                pipe.send(value)
            except (TypeError, AttributeError, ValueError):
                pipe.send(GraderError(repr(value)))
