import numpy as np

from .layers import affine, softmax_loss


class TwoLayerNet:
    """Affine, ReLU, affine, softmax."""

    def __init__(self, inputs, hidden, classes):
        self.params = {
            "W1": 0.1 * np.random.randn(inputs, hidden),
            "b1": np.zeros(hidden),
            "W2": 0.1 * np.random.randn(hidden, classes),
            "b2": np.zeros(classes),
        }

    def loss(self, X, y):
        """The loss, and a dict of its gradient with respect to each parameter."""
        raise NotImplementedError
