import numpy as np


class ShapeError(ValueError):
    """Two arrays do not fit together."""


def affine(x, W, b):
    """x @ W + b. Raise ShapeError if x has not one column for each row of W."""
    # BEGIN SOLUTION
    if x.shape[1] != W.shape[0]:
        raise ShapeError(f"{x.shape} does not fit {W.shape}")
    return x @ W + b
    # END SOLUTION


def softmax_loss(scores, y):
    """The mean cross-entropy, and its gradient with respect to the scores."""
    # BEGIN SOLUTION
    shifted = scores - scores.max(axis=1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    truth = np.eye(scores.shape[1])[y]
    return -(logs * truth).sum() / len(y), (np.exp(logs) - truth) / len(y)
    # END SOLUTION
