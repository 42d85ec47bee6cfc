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
    # BEGIN SOLUTION
    wine = pd.read_csv("wine.csv")
    return {
        0: wine.shape,
        1: wine["alcohol"].mean(),
        2: wine["magnesium"].std(),
        3: wine.groupby("target")["alcohol"].mean().tolist(),
        4: [wine["proline"].min(), wine["proline"].max()],
        5: (wine["malic_acid"] > 2.5).sum(),
        6: wine["flavanoids"].idxmin(),
        7: wine["hue"].nunique(),
    }
    # END SOLUTION


def get_words(file_path: str) -> list[str]:
    """The file's words, split on white space, in lower case and in order."""
    # BEGIN SOLUTION
    return Path(file_path).read_text(encoding="utf-8").lower().split()
    # END SOLUTION


def get_ngrams(words: list[str], size: int) -> list[Gram]:
    """Every run of `size` neighbouring words, in order."""
    # BEGIN SOLUTION
    return [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]
    # END SOLUTION


def get_counts(n_grams: list[Gram]) -> Counts:
    """For each gram, each gram that came next, mapped to the number of times that it did, plus one."""
    # BEGIN SOLUTION
    counts: Counts = {}
    for gram, following in pairwise(n_grams):
        followers = counts.setdefault(gram, {})
        followers[following] = followers.get(following, 1) + 1
    return counts
    # END SOLUTION


def generate_gram(counts: Counts, context: Gram) -> Gram:
    """A gram that may follow `context`, drawn in proportion to its count."""
    # BEGIN SOLUTION
    followers = counts[context]
    return random.choices(list(followers), weights=list(followers.values()))[0]
    # END SOLUTION


def generate_sentence(counts: Counts, context: Gram, length: int = 10) -> list[Gram]:
    """`length` new grams: the first is drawn from `context`, and each later one from the one before."""
    # BEGIN SOLUTION
    sentence = []
    for _ in range(length):
        context = generate_gram(counts, context)
        sentence.append(context)
    return sentence
    # END SOLUTION


def stringify(sentence: list[Gram]) -> str:
    """Grams as text. They overlap, so the first word of each is enough."""
    return " ".join(gram[0] for gram in sentence)


if __name__ == "__main__":
    print(scavenger_hunt())
    grams = get_ngrams(get_words("corpus.txt"), 3)
    print(stringify(generate_sentence(get_counts(grams), grams[0], 40)))
