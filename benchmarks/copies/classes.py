"""Draws a class from a folder of independent programs, and plants copies in it."""

import ast
import warnings
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.copies.disguises import Disguise

Pair = tuple[str, str]  # In order.


class Planted(NamedTuple):
    programs: dict[str, str]
    copies: dict[Pair, str]  # Each with its disguise.
    originals: dict[str, str]  # Of each copy.


def read_programs(folder: Path) -> list[str]:
    """Every script that compiles. Files with the very same text are not independent, so one is kept."""
    texts = []
    for path in sorted(folder.rglob("*.py")):
        try:
            text = path.read_text(encoding="utf-8-sig").rstrip() + "\n"
            with warnings.catch_warnings(action="ignore"):
                compile(text, path.name, "exec")
        except (SyntaxError, ValueError):
            continue
        if ast.parse(text).body:
            texts.append(text)
    return list(dict.fromkeys(texts))


def plant(texts: list[str], disguises: dict[str, Disguise], size: int, each: int, rng: Random) -> Planted:
    """`size` programs, and `each` copies under every disguise. No program is copied twice."""
    chosen = rng.sample(texts, min(size, len(texts)))
    names = [f"s{number:05}" for number in range(len(chosen) + each * len(disguises))]
    rng.shuffle(names)  # So that no order of ties favours the copies.
    programs, copies, originals = {names.pop(): text for text in chosen}, {}, {}
    for original, title in zip(list(programs), [*disguises] * each, strict=False):
        copy = names.pop()
        originals[copy] = original
        programs[copy] = disguises[title](programs[original], rng)
        compile(programs[copy], f"the copy under {title!r}", "exec")
        copies[min(original, copy), max(original, copy)] = title
    return Planted(dict(sorted(programs.items())), copies, originals)


def missed(scores: dict[Pair, float], planted: Planted, false_pairs: int) -> list[str]:
    """The disguise of each copy that is not found by reading down the ranking past so many false pairs.

    A false pair is of two independent programs, where a copy counts as its original. Two copies are not
    counted at all, since they may have their disguise in common.
    """
    same = planted.originals
    false: dict[frozenset[str], float] = {}
    for pair, score in scores.items():
        if pair not in planted.copies and not all(name in same for name in pair):
            key = frozenset(same.get(name, name) for name in pair)
            false[key] = max(score, false.get(key, 0))
    bar = [*sorted(false.values(), reverse=True)[false_pairs:], 0][0]
    return [title for pair, title in planted.copies.items() if scores.get(pair, 0) <= bar]
