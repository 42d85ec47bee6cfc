"""The environment in which graders and submissions run."""

import os
import sys

# Graders must behave alike on every machine and run: same set order, same sums, same text encoding.
STEADY_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


def can_fork() -> bool:
    """Windows cannot, and on macOS the system's libraries make it unsafe. The variable is for tests."""
    return sys.platform == "linux" and not os.environ.get("FAIRMARK_NO_FORK")
