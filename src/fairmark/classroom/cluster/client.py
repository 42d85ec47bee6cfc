"""The executor that hands submissions to a Dask cluster. Reading and writing stay on this machine."""

import importlib.metadata
import logging
import pickle
import queue
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from fairmark.classroom.cluster.worker import GraderPool, Job
from fairmark.classroom.run import Outcome, Outcomes, Run
from fairmark.core.errors import FairmarkError, GraderError
from fairmark.core.result import Result
from fairmark.submission.files import Submission

CONNECT_SECONDS = 3
POLL_SECONDS = 1  # How often to look for workers that have come or gone.
QUEUED_PER_THREAD = 4  # Enough to hide the round trip.
MAX_TRIES = 3  # For one submission.
MAX_FAILURES = 5  # Different submissions in a row, on one worker.


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise FairmarkError("--cluster needs Dask. Install it with: pip install distributed") from None

    # Dask logs tracebacks for what is handled here, and warns of large arguments and of versions.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", module=r"distributed\.")
    try:
        client = distributed.Client(
            address.strip() or "none given", timeout=CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError, TypeError) as error:
        raise FairmarkError(
            f"No Dask scheduler answers at {address!r} ({error}). `dask scheduler` prints its address."
        ) from None
    with client:
        yield client


def on_cluster(run: Run, pending: list[int], address: str, job: Job, say: Callable[[str], None]) -> Outcomes:
    with connect(address) as client:
        dispatcher = _Dispatcher(client, run, deque(pending), job, say)
        while dispatcher.waiting or dispatcher.sent:
            try:
                dispatcher.review_workers()
                yield from dispatcher.send()
                yield from dispatcher.receive()
            except Exception:
                if dispatcher.is_connected():
                    raise
                raise FairmarkError(
                    f"The scheduler at {address} has gone. The same command goes on from here."
                ) from None


def parcel(run: Run, job: Job, index: int, submission: Submission) -> tuple[int, bytes]:
    """What `GraderPool.grade` takes for one student. A search also needs the stored result."""
    return index, pickle.dumps((submission, run.stored(index) if job.searches else None))


@dataclass
class _Worker:
    pool: Any  # A future. When it is dropped, or this client dies, the worker forgets the course.
    threads: int
    admission: Any  # A future, until the worker is admitted.
    load: int = 0
    failed: set[int] = field(default_factory=set)


class _Dispatcher:
    """Sends each task to a chosen worker, as Dask's own choice might be one that is not fit to grade."""

    def __init__(
        self, client: Any, run: Run, waiting: deque[int], job: Job, say: Callable[[str], None]
    ) -> None:
        self.client, self.run, self.waiting, self.job, self.say = client, run, waiting, job, say
        self.workers: dict[str, _Worker] = {}  # By address, as are the refused.
        self.refused: set[str] = set()
        self.sent: dict[Any, tuple[int, Submission, str]] = {}  # By future.
        self.done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.tries: Counter[int] = Counter()
        self.next_review, self.was_empty = 0.0, False

    def is_connected(self) -> bool:
        with suppress(Exception):
            self.client.nthreads()
            return True
        return False

    def review_workers(self) -> None:
        for address, worker in list(self.workers.items()):
            if worker.admission is not None and worker.admission.done():
                try:
                    worker.admission = worker.admission.result()
                except Exception as error:
                    self._refuse(address, str(error))
        if time.monotonic() < self.next_review:
            return
        self.next_review = time.monotonic() + POLL_SECONDS
        present = self.client.nthreads()
        for address in self.workers.keys() - present.keys():
            del self.workers[address]
            self.say(f"Worker {address} has gone; its submissions go to the others.")
        for address in sorted(present.keys() - self.workers.keys() - self.refused):
            self._invite(address, present[address])
        if present and not self.workers and present.keys() <= self.refused:
            raise FairmarkError("Every worker was refused, for the reasons above.")
        if not present and not self.was_empty:
            self.say("Waiting for a worker to join the cluster...")
        self.was_empty = not present

    def send(self) -> Iterator[tuple[int, Outcome]]:
        for address, worker in self.workers.items():
            batch: list[tuple[int, Submission, str]] = []
            room = (
                0
                if worker.admission or worker.pool.status != "finished"
                else QUEUED_PER_THREAD * worker.threads
            )
            # Near the end, a long queue at one worker would leave the others idle.
            room = min(room, worker.threads + len(self.waiting) // len(self.workers))
            while self.waiting and worker.load + len(batch) < room:
                index = self.waiting.popleft()
                submission = self.run.read(index)
                if isinstance(submission, Outcome):
                    yield index, self.run.show(index, submission)
                else:
                    batch.append((index, submission, address))
            if batch:
                worker.load += len(batch)
                parcels = [parcel(self.run, self.job, index, submission) for index, submission, _ in batch]
                futures = self._map(GraderPool.grade, address, [worker.pool] * len(batch), parcels)
                self.sent |= zip(futures, batch, strict=True)

    def receive(self) -> Iterator[tuple[int, Outcome | Exception]]:
        ready = []
        with suppress(queue.Empty):
            ready.append(self.done.get(timeout=POLL_SECONDS if self.waiting or self.sent else 0))
            while True:
                ready.append(self.done.get_nowait())
        lost = [future for future, (_, _, address) in self.sent.items() if address not in self.workers]
        ready = [future for future in dict.fromkeys(ready + lost) if future in self.sent]
        finished = [future for future in ready if future.status == "finished" and future not in lost]
        results = dict(self.client.gather(finished, errors="skip")) if finished else {}
        for future in ready:
            index, submission, address = self.sent.pop(future)
            worker = self.workers.get(address)
            if worker:
                worker.load -= 1
            if index in results:
                if worker:
                    worker.failed.clear()
                yield index, self.run.keep(index, submission, Result.from_json(results[index]))
                continue
            problem = str(future.exception()) if future.status == "error" else "The worker was lost."
            if worker and future.status == "error":
                worker.failed.add(index)
                if len(worker.failed) >= MAX_FAILURES:
                    self._refuse(address, f"It keeps failing: {problem}")
            self.tries[index] += 1
            if self.tries[index] < MAX_TRIES:
                self.waiting.append(index)
            else:
                yield index, GraderError(f"Grading failed {MAX_TRIES} times on the cluster. {problem}")

    def _invite(self, address: str, threads: int) -> None:
        try:
            # This needs nothing of ours on the worker, so it can tell that fairmark is not there.
            self.client.run(importlib.metadata.version, "fairmark", workers=[address])
            pool = self.client.scatter(GraderPool(self.job), workers=[address], hash=False)
        except ImportError:
            self._refuse(address, "fairmark is not installed there.")
        except Exception as error:
            self._refuse(address, f"The course could not be sent: {error}")
        else:
            self.workers[address] = _Worker(pool, threads, *self._map(GraderPool.admit, address, [pool]))

    def _map(self, method: Callable[..., Any], address: str, *arguments: list[Any]) -> list[Any]:
        futures = self.client.map(method, *arguments, workers=[address], pure=False)
        for future in futures:
            future.add_done_callback(self.done.put)
        return list(futures)

    def _refuse(self, address: str, reason: str) -> None:
        self.workers.pop(address, None)
        if address in self.client.nthreads():  # Else it has only gone.
            self.refused.add(address)
            self.say(f"Worker {address} was refused. {reason}")
