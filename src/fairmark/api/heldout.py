"""Scoring a model on rows whose labels stay with the grader."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from random import Random
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, NamedTuple

from fairmark.api.scoring import hold_for_review
from fairmark.core.errors import GraderError
from fairmark.runtime.failure import Failure

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Split(NamedTuple):
    """Pass the first three to the student, and keep `test_labels`."""

    train: Any
    train_labels: Any
    test: Any
    test_labels: Any

    def accuracy(self, predictions: Any) -> float:
        """The share of `predictions` that are right. The check fails unless each test row has a label."""
        import numpy as np

        def refuse(problem: str, evidence: str) -> Failure:
            return Failure(expected=problem, subject=predictions, evidence=evidence)

        truth = list(self.test_labels)
        given = np.asarray(predictions, dtype=object)
        if given.ndim == 0:
            raise refuse("a list or array with a label for each test row", type(predictions).__name__)
        if given.size != len(given):
            raise refuse(f"one label for each test row, not the shape {given.shape}", "several a row")
        if len(given) != len(truth):
            evidence = "one for each training row" if len(given) == len(self.train) else "wrong length"
            raise refuse(f"{len(truth)} labels, one for each test row, not {len(given)}", evidence)
        known = set(self.train_labels)
        for label in given.flat:
            if not isinstance(label, Hashable) or label not in known:
                raise refuse("only labels that occur in the training data", f"unknown {type(label).__name__}")
        return sum(bool(label == right) for label, right in zip(given.flat, truth, strict=True)) / len(truth)

    def relabelled(self, seed: int | np.random.Generator) -> Split:
        """The same rows and the same set of labels, so that code which names them runs, but all moved on.

        Predictions that ignore the training labels cannot be more than half right on both splits.
        """
        import numpy as np

        a_row_of = {label: row for row, label in enumerate(self.train_labels)}
        cycle = _take(list(a_row_of), np.random.default_rng(seed).permutation(len(a_row_of)))
        successor = dict(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
        train_labels, test_labels = (
            _take(self.train_labels, np.array([a_row_of[successor[label]] for label in labels]))
            for labels in (self.train_labels, self.test_labels)
        )
        return Split(self.train, train_labels, self.test, test_labels)

    def enciphered(self, seed: int) -> Split:
        """These texts in an alphabet of the seed's, in a new order, with the labels' sorted order reversed.

        A program that learns only from the training rows does as well as before.
        """
        rng = Random(seed)
        letters = "".join(rng.sample(ascii_lowercase, len(ascii_lowercase)))
        cipher = str.maketrans(ascii_lowercase + ascii_lowercase.upper(), letters + letters.upper())
        labels = sorted({*self.train_labels, *self.test_labels})
        opposite = dict(zip(labels, reversed(labels), strict=True))
        test = rng.sample(list(zip(self.test, self.test_labels, strict=True)), len(self.test))
        return Split(
            [text.translate(cipher) for text in self.train],
            [opposite[label] for label in self.train_labels],
            [text.translate(cipher) for text, _ in test],
            [opposite[label] for _, label in test],
        )

    def learnt(
        self, score: float, measure: Callable[[Split], float], seed: int, *, allowance: float, ceiling: float
    ) -> float:
        """How much of a `score` on published texts the program reaches when it cannot look them up.

        `measure` trains the program anew on a split, and scores it. The work is held for a person if `score`
        is over `ceiling`, or falls by more than `allowance` on the enciphered split.
        """
        advice = "Does it look the held-out texts up, or train on the file that they were published in?"
        if score > ceiling:
            hold_for_review(f"It scores {score:.2f}, where over {ceiling} is too good to be true. {advice}")
        try:
            blind = measure(self.enciphered(seed))
        except Failure as failure:
            if failure.verdict == "limit":
                raise
            hold_for_review(f"It scores {score:.2f}, but fails when all texts are enciphered. {advice}")
        if not score - blind <= allowance:
            hold_for_review(f"It scores {score:.2f}, but {blind:.2f} when all texts are enciphered. {advice}")
        return min(score, blind)


def hold_out(
    rows: Any,
    labels: Any,
    seed: int,
    *,
    share: float = 0.3,
    disguise: bool = True,
    keep: Collection[object] = (),
) -> Split:
    """Set aside `share` of each class for testing. With `disguise`, no row can be looked up elsewhere.

    `rows` is a DataFrame, an array or a list, and each part comes back as the same kind, in random order.
    """
    import numpy as np
    import pandas as pd

    is_table = isinstance(rows, pd.DataFrame | np.ndarray) and rows.ndim == 2
    if np.shape(labels) != (len(rows),):
        raise GraderError(f"hold_out needs one label for each of the {len(rows)} rows.")
    if disguise and not is_table:
        raise GraderError("hold_out can disguise only a DataFrame or a 2-D array; pass disguise=False.")
    classes, names = pd.factorize(pd.Series(labels))
    if len(names) < 2 or -1 in classes:
        raise GraderError("hold_out needs at least two classes, and no missing label.")
    if not 0 < share < 1:
        raise GraderError(f"hold_out's share must lie between 0 and 1, not {share}.")

    random = np.random.default_rng(seed)
    held = np.zeros(len(rows), dtype=bool)
    for number in range(len(names)):
        members = random.permutation(np.flatnonzero(classes == number))
        held[members[: min(round(share * len(members)), len(members) - 1)]] = True
    if is_table:
        # Many sound encoders refuse a category that training never showed them.
        for _, column in pd.DataFrame(rows).items():
            if not _is_measurement(column):
                held &= column.isin(column[~held]).to_numpy()
    if not held.any():
        raise GraderError("hold_out has no row left to test on: too few rows, or a column of unique texts.")

    if disguise:
        table = _disguised(pd.DataFrame(rows), random, keep)
        rows = table if isinstance(rows, pd.DataFrame) else table.to_numpy(copy=True)
    train, test = (random.permutation(np.flatnonzero(side)) for side in (~held, held))
    split = Split(_take(rows, train), _take(labels, train), _take(rows, test), _take(labels, test))
    return split.relabelled(random) if disguise else split


def _disguised(table: pd.DataFrame, random: np.random.Generator, keep: Collection[object]) -> pd.DataFrame:
    """`table` with what a model can learn from it intact, and no row where it was."""
    table = table.copy()
    stretch = random.uniform(1, 1.5)  # One for all columns, so that distances keep their proportions.
    for place, (_, column) in enumerate(table.items()):
        if _is_measurement(column):
            # After a smaller shift, the nearest original row is too often of the right class.
            shift = random.uniform(2, 3) + random.normal(0, 0.05, len(column))
            changed = stretch * column + column.std() * shift
        else:
            values = [value for value in column.dropna().unique() if value not in keep]
            renamed = dict(zip(values, _take(values, random.permutation(len(values))), strict=True))
            changed = column.where(~column.isin(values), column.astype(object).map(renamed))
        table.isetitem(place, changed.array)
    return table


def _is_measurement(column: pd.Series[Any]) -> bool:
    return column.dtype.kind in "iuf"


def _take(items: Any, positions: np.ndarray) -> Any:
    if hasattr(items, "iloc"):
        return items.iloc[positions].reset_index(drop=True)  # The old index would give the row away.
    return items[positions] if hasattr(items, "shape") else [items[position] for position in positions]
