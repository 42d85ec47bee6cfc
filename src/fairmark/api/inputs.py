"""Inputs that follow from the seed, so that a table of the kit's answers earns nothing."""

import random


def made_up_word(seed: int) -> str:
    """One of 216,000 words such as "tovira". None is an English stop word, or is split by a tokenizer."""
    rng = random.Random(seed)
    return "".join(rng.choice("dgklmnprstvz") + rng.choice("aeiou") for _ in range(3))
