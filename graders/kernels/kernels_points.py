"""Sets of points for the checks: shuffled and scaled, as the handout promises."""

import numpy as np


def prepared(X, y, rng):
    order = rng.permutation(len(y))
    return ((X - X.mean(axis=0)) / X.std(axis=0)).round(3)[order], y[order].astype(int)


def spread(rng):
    """One point in each cell of a square, so that no seed leaves a class almost empty."""
    return (np.indices((8, 8)).reshape(2, -1).T + rng.random((64, 2))) / 4 - 1


def separable(seed):
    """Two classes of unequal size, either side of a gap that is neither central nor diagonal."""
    rng = np.random.default_rng(seed)
    X = spread(rng)
    side = X @ (rng.uniform(0.3, 0.5), -1) + 0.4
    clear = abs(side) > 0.25
    return prepared(X[clear], side[clear] > 0, rng)


def noisy(seed, count):
    """Classes that overlap along a curve."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (count, 2))
    side = X[:, 1] - 0.6 * np.sin(3 * X[:, 0] + 1) + rng.normal(0, 0.3, count)
    X, y = prepared(X, side > np.median(side), rng)
    y[:2] = y[-2:] = (0, 1)  # So that no fold holds the whole of a class.
    return X, y


def island(seed):
    """One class inside the other, off the centre."""
    rng = np.random.default_rng(seed)
    X = spread(rng)
    distance = np.hypot(*((X - (0.35, -0.15)) * (1.3, 0.9)).T)
    clear = abs(distance - 0.62) > 0.07
    return prepared(X[clear], distance[clear] < 0.62, rng)


def spirals(seed, count, copies=1):
    """Only a narrow Gaussian kernel fits these. Each of the two columns comes `copies` times."""
    rng = np.random.default_rng(seed)
    y, turns = np.arange(count) % 2, rng.uniform(0.5, 2.5, count)
    places = turns * np.exp(2j * np.pi * (turns + y / 2))
    return prepared(np.tile(np.column_stack([places.real, places.imag]), copies), y, rng)


def clouds(seed, count, columns):
    """Points far apart in many columns: a narrow Gaussian kernel learns them by heart, and nothing else."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 3 == 0  # With equal classes, the faintest trace of a kernel would tip the balance.
    return prepared(rng.normal(size=(count, columns)) + 1.2 * y[:, None], y, rng)
