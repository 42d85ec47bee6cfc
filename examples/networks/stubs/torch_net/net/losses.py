import torch


def cross_entropy(scores, y):
    """The mean cross-entropy, written without torch's own."""
    raise NotImplementedError
