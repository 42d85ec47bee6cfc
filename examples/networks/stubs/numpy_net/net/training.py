import numpy as np


def numerical_gradient(f, x, h=1e-5):
    """The gradient of the function f at the array x, by central differences."""
    raise NotImplementedError


def batches(X, y, size):
    """Yield (X, y) for each run of `size` rows, in order. The last may be shorter."""
    raise NotImplementedError
