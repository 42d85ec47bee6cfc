"""What the checks look at in a model, leaving out whatever may vary between correct programs."""

from collections import Counter


def shares(model):
    """Each key's successors and their proportions. Neither order nor a list's length matters."""
    return {
        key: {successor: count / len(following) for successor, count in Counter(following).items()}
        for key, following in model.items()
    }
