"""The rows that svm.py is scored on."""

from functools import cache

import numpy as np
import pandas as pd

from fairmark import hold_out

read_table = cache(pd.read_csv)


def flowers(X, y, seed):
    return hold_out(X, y, seed, share=0.4)


def iris(course, seed):
    table = read_table(course / "data/tomatoes/iris.csv")
    return flowers(table.drop(columns="target").to_numpy(), table["target"].to_numpy(), seed)


def made_up_iris(seed):
    """Three clouds about the species' means. Real rows would reveal labels that are held out later."""
    means = np.array([[5.0, 3.4, 1.5, 0.3], [5.9, 2.8, 4.3, 1.3], [6.6, 3.0, 5.6, 2.0]])
    y = np.repeat(range(3), 50)
    return flowers(np.random.default_rng(seed).normal(means[y], 0.15), y, seed)


def mushrooms(path, seed):
    table = read_table(path)
    split = hold_out(table.drop(columns="class"), table["class"], seed, share=0.4, keep=["?"])
    # A test table nearly always lacks some category. Make it certain, so that no verdict hangs on the seed.
    kept = split.test["habitat"] != split.train["habitat"].value_counts().idxmin()
    return split._replace(test=split.test[kept].reset_index(drop=True), test_labels=split.test_labels[kept])
