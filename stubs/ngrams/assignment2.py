"""Questions about a table of wines, and a language model made of n-grams: python assignment2.py"""

import random
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

Gram = tuple[str, ...]
Counts = dict[Gram, dict[Gram, int]]


def scavenger_hunt() -> dict[int, Any]:
    """The answers to the handout's questions 0 to 7, computed from wine.csv."""
    raise NotImplementedError


def get_words(file_path: str) -> list[str]:
    """The file's words, split on white space, in lower case and in order."""
    raise NotImplementedError


def get_ngrams(words: list[str], size: int) -> list[Gram]:
    """Every run of `size` neighbouring words, in order."""
    raise NotImplementedError


def get_counts(n_grams: list[Gram]) -> Counts:
    """For each gram, each gram that came next, mapped to the number of times that it did, plus one."""
    raise NotImplementedError


def generate_gram(counts: Counts, context: Gram) -> Gram:
    """A gram that may follow `context`, drawn in proportion to its count."""
    raise NotImplementedError


def generate_sentence(counts: Counts, context: Gram, length: int = 10) -> list[Gram]:
    """`length` new grams: the first is drawn from `context`, and each later one from the one before."""
    raise NotImplementedError


def stringify(sentence: list[Gram]) -> str:
    """Grams as text. They overlap, so the first word of each is enough."""
    return " ".join(gram[0] for gram in sentence)


if __name__ == "__main__":
    print(scavenger_hunt())
    grams = get_ngrams(get_words("corpus.txt"), 3)
    print(stringify(generate_sentence(get_counts(grams), grams[0], 40)))
