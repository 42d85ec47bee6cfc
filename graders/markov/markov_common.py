"""What several of the check modules use."""

from collections import Counter

from hypothesis import settings

# The inputs are small, so this many cases catch what a hundred do.
FEW = settings(max_examples=25)
# Each of these cases tries every way that a sampler's choices can go.
MODELS = settings(max_examples=6)


def shares(model):
    """Each key's successors and their proportions. Neither order nor a list's length matters."""
    return {
        key: {successor: count / len(following) for successor, count in Counter(following).items()}
        for key, following in model.items()
    }
