import torch


def cross_entropy(scores, y):
    """The mean cross-entropy, written without torch's own."""
    # BEGIN SOLUTION
    return (scores.logsumexp(dim=1) - scores[torch.arange(len(y)), y]).mean()
    # END SOLUTION
