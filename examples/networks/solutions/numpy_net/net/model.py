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
        # BEGIN SOLUTION
        p = self.params
        hidden = np.maximum(affine(X, p["W1"], p["b1"]), 0)
        loss, dscores = softmax_loss(affine(hidden, p["W2"], p["b2"]), y)
        dhidden = dscores @ p["W2"].T * (hidden > 0)
        return loss, {
            "W1": X.T @ dhidden,
            "b1": dhidden.sum(0),
            "W2": hidden.T @ dscores,
            "b2": dscores.sum(0),
        }
        # END SOLUTION
