"""fairmark's authoring API. Names load on first use, so that commands start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairmark.checks.distribution import expect_distribution
    from fairmark.checks.expect import expect, expect_output, expect_score
    from fairmark.checks.failure import Failure
    from fairmark.checks.figures import plot_of
    from fairmark.checks.heldout import Split, hold_out
    from fairmark.checks.independence import expect_independent
    from fairmark.checks.inputs import made_up_word
    from fairmark.checks.programs import code, draws, fresh, is_a, names_used, observe, run, submitted
    from fairmark.checks.scoring import check, hold_for_review, leaderboard, part
    from fairmark.errors import GraderError

__all__ = [
    "Failure",
    "GraderError",
    "Split",
    "check",
    "code",
    "draws",
    "expect",
    "expect_distribution",
    "expect_independent",
    "expect_output",
    "expect_score",
    "fresh",
    "hold_for_review",
    "hold_out",
    "is_a",
    "leaderboard",
    "made_up_word",
    "names_used",
    "observe",
    "part",
    "plot_of",
    "run",
    "submitted",
]

_MODULES = {
    "distribution": ("expect_distribution",),
    "expect": ("expect", "expect_output", "expect_score"),
    "failure": ("Failure",),
    "figures": ("plot_of",),
    "heldout": ("Split", "hold_out"),
    "independence": ("expect_independent",),
    "inputs": ("made_up_word",),
    "programs": ("code", "draws", "fresh", "is_a", "names_used", "observe", "run", "submitted"),
    "scoring": ("check", "hold_for_review", "leaderboard", "part"),
}


def __getattr__(name: str) -> Any:
    if name == "GraderError":
        return import_module("fairmark.errors").GraderError
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"fairmark.checks.{module}"), name)
    raise AttributeError(f"module 'fairmark' has no attribute {name!r}")
