"""A tiny assignment for testing the engine."""

import random


def double(x: int) -> int:
    """Twice x."""
    # BEGIN SOLUTION
    return 2 * x
    # END SOLUTION


def countWords(text: str) -> dict[str, int]:
    """How often each word occurs."""
    # BEGIN SOLUTION
    words = text.split()
    return {word: words.count(word) for word in words}
    # END SOLUTION


def quadruple(x: int) -> int:
    """Four times x. Use double."""
    # BEGIN SOLUTION
    return double(double(x))
    # END SOLUTION


def flip(p: float) -> str:
    """Give "H" with probability p, and otherwise "T"."""
    # BEGIN SOLUTION
    return "H" if random.random() < p else "T"
    # END SOLUTION
