"""When two spellings are the same name."""

import re


def folded(name: str) -> str:
    """`splitTrainTest`, `split_train_test` and `split-train-test` all fold to the same text."""
    return re.sub(r"(?<=[^\W_])[-_ ]+(?=[^\W_])", "", name).casefold()


def same_name(one: str, other: str) -> bool:
    return folded(one) == folded(other)
