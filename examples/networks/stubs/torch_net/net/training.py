import torch
from torch.utils.data import DataLoader, TensorDataset


def make_loader(X, y, size):
    """A DataLoader of (X, y) in batches of `size` rows, in order."""
    raise NotImplementedError


def train(model, batches, loss_of, rate):
    """For each (X, y) of the batches, take one step of plain gradient descent on loss_of(model(X), y)."""
    raise NotImplementedError
