import torch
from torch.utils.data import DataLoader, TensorDataset


def make_loader(X, y, size):
    """A DataLoader of (X, y) in batches of `size` rows, in order."""
    # BEGIN SOLUTION
    return DataLoader(TensorDataset(X, y), batch_size=size, num_workers=2)
    # END SOLUTION


def train(model, batches, loss_of, rate):
    """For each (X, y) of the batches, take one step of plain gradient descent on loss_of(model(X), y)."""
    # BEGIN SOLUTION
    for X, y in batches:
        model.zero_grad()
        loss_of(model(X), y).backward()
        with torch.no_grad():
            for parameter in model.parameters():
                parameter -= rate * parameter.grad
    # END SOLUTION
