"""Makes this folder's files. SOURCES.md describes them."""

import io
import random
import sys
from pathlib import Path

import numpy as np
from scipy.io import savemat

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT / "graders"))

import corpora  # noqa: E402

Classes = tuple[np.ndarray, np.ndarray]


def separable(rng: np.random.Generator) -> Classes:
    points = rng.uniform(0, 50, (80, 2))
    side = points @ (0.6, 0.8) - 33
    return points[side < -4], points[side > 4]


def one_outlier(rng: np.random.Generator) -> Classes:
    upper = rng.uniform((5, 29), (32, 46), (34, 2))
    lower = rng.uniform((15, 4), (46, 16), (33, 2))
    return np.vstack([upper, (45, 22)]), lower


def spirals(rng: np.random.Generator) -> Classes:
    def arm(count: int, start: float) -> np.ndarray:
        turns = 1.5 * np.sqrt(rng.uniform(0.02, 1, count))
        places = 10 * turns * np.exp(2j * np.pi * (turns + start))
        return np.column_stack([places.real, places.imag]) + rng.normal((20, 12), 0.6, (count, 2))

    return arm(140, 0), arm(150, 0.5)


def overlapping(rng: np.random.Generator) -> Classes:
    points = rng.uniform(0, 50, (240, 2))
    side = points[:, 1] - 25 - 9 * np.sin(points[:, 0] / 7) + rng.normal(0, 5, len(points))
    return points[side > 0], points[side <= 0]


def mat_file(name: str, points: np.ndarray) -> bytes:
    file = io.BytesIO()
    savemat(file, {name: points.round(3)})
    return b"MATLAB 5.0 MAT-file".ljust(116) + file.getvalue()[116:]  # The header held the time of day.


def sentence_file(kind: str, each: int) -> bytes:
    rng, rows = random.Random(0), []
    rated = {text: rating for rating, text in corpora.sentences(ROOT, kind)}
    spare = {text: rating for rating, text in corpora.sentences(ROOT, kind, reserved=True)}
    for label, sign in enumerate((-1, 1)):
        texts = [text for text, rating in rated.items() if sign * rating > 1.5]
        # Negative product sentences run short. Held-out rows pass through not_given, which drops these.
        texts += [text for text, rating in spare.items() if sign * rating > 1.5][: max(0, each - len(texts))]
        rows += [f"{text}\t{label}\n" for text in rng.sample(texts, each)]
    rng.shuffle(rows)
    return "".join(rows).encode()


if __name__ == "__main__":
    for name, make in {"ex1": separable, "ex2": one_outlier, "ex1b": spirals, "ex3": overlapping}.items():
        for number, points in enumerate(make(np.random.default_rng(0)), 1):
            (HERE / f"{name}_class{number}.mat").write_bytes(mat_file(f"{name}_class{number}", points))
    (HERE / "trainingSimpler.txt").write_bytes(sentence_file("products", 500))
    (HERE / "trainingHarder.txt").write_bytes(sentence_file("movies", 1000))
