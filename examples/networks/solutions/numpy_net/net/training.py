import numpy as np


def numerical_gradient(f, x, h=1e-5):
    """The gradient of the function f at the array x, by central differences."""
    # BEGIN SOLUTION
    steps = h * np.eye(x.size).reshape(x.size, *x.shape)
    return np.reshape([(f(x + step) - f(x - step)) / (2 * h) for step in steps], x.shape)
    # END SOLUTION


def batches(X, y, size):
    """Yield (X, y) for each run of `size` rows, in order. The last may be shorter."""
    # BEGIN SOLUTION
    for start in range(0, len(y), size):
        yield X[start : start + size], y[start : start + size]
    # END SOLUTION
