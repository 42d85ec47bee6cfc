"""What the tests of several packages share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOY = ROOT / "tests" / "toy_course"

needs_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="Needs root.")
