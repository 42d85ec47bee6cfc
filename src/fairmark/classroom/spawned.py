"""The executor for systems without fork: new processes grade, as on a cluster's worker."""

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from fairmark.classroom.cluster.client import parcel
from fairmark.classroom.cluster.worker import GraderPool, Job
from fairmark.classroom.run import Outcome, Outcomes, Run
from fairmark.core.result import Result
from fairmark.submission.files import Submission


def in_new_processes(run: Run, pending: list[int], job: Job, jobs: int) -> Outcomes:
    graders, threads, waiting = GraderPool(job), ThreadPoolExecutor(jobs), deque(pending)
    sent: dict[Future[tuple[int, bytes]], tuple[int, Submission]] = {}
    try:
        while waiting or sent:
            while waiting and len(sent) < jobs:
                index = waiting.popleft()
                submission = run.read(index)
                if isinstance(submission, Outcome):
                    yield index, run.show(index, submission)
                    continue
                sent[threads.submit(graders.grade, parcel(run, job, index, submission))] = index, submission
            for future in wait(sent, timeout=1, return_when=FIRST_COMPLETED).done:  # Ctrl-C needs a timeout.
                index, submission = sent.pop(future)
                if isinstance(error := future.exception(), Exception):
                    yield index, error
                else:
                    yield index, run.keep(index, submission, Result.from_json(future.result()[1]))
    finally:
        threads.shutdown()
        graders.close()
