"""Work in forked workers."""

import os

from fairmark.core.errors import GraderError
from fairmark.grading.pool import run_parallel


def test_a_worker_that_dies_costs_only_its_own_item():
    def work(n):
        return os._exit(1) if n == 5 else 10 // n

    done = dict(run_parallel(work, range(40), 2))
    assert isinstance(done.pop(5), GraderError)
    assert isinstance(done.pop(0), ZeroDivisionError)
    assert done == {n: 10 // n for n in range(1, 40) if n != 5}
