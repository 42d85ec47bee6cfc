import numpy as np


class ShapeError(ValueError):
    """Two arrays do not fit together."""


def affine(x, W, b):
    """x @ W + b. Raise ShapeError if x has not one column for each row of W."""
    raise NotImplementedError


def softmax_loss(scores, y):
    """The mean cross-entropy, and its gradient with respect to the scores."""
    raise NotImplementedError
