"""When two spellings are the same name."""

import re
from functools import lru_cache


@lru_cache(4096)
def folded(name: str) -> str:
    """`splitTrainTest`, `split_train_test` and `split-train-test` all fold to the same text."""
    return re.sub(r"(?<=[^\W_])[-_ ]+(?=[^\W_])", "", name).casefold()


def same_name(one: str, other: str) -> bool:
    return folded(one) == folded(other)
