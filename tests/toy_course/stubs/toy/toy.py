"""A tiny assignment for testing the engine."""

import random


def double(x: int) -> int:
    """Twice x."""
    raise NotImplementedError


def countWords(text: str) -> dict[str, int]:
    """How often each word occurs."""
    raise NotImplementedError


def quadruple(x: int) -> int:
    """Four times x. Use double."""
    raise NotImplementedError


def flip(p: float) -> str:
    """Give "H" with probability p, and otherwise "T"."""
    raise NotImplementedError
