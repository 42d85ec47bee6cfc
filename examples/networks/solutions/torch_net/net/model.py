from torch import nn

from .losses import cross_entropy


class TwoLayerNet(nn.Module):
    """Linear, ReLU, linear."""

    def __init__(self, inputs, hidden, classes):
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden), nn.Linear(hidden, classes)

    def forward(self, X):
        """The score of each class, for each row."""
        # BEGIN SOLUTION
        return self.second(self.first(X).relu())
        # END SOLUTION

    def loss(self, X, y):
        return cross_entropy(self(X), y)
