"""Recognises pickles by their content, without loading them."""

import os
from pathlib import Path


def is_pickle(data: bytes) -> bool:
    if data[:1] == b"\x80":  # Protocol 2 and later say so. No text starts with this byte.
        return True
    if not (data.endswith(b".") and data.startswith((b"(", b"}", b"]", b"c"))):
        return False
    import pickletools

    try:
        *_, (_, _, last) = pickletools.genops(data)
    except ValueError:
        return False
    return last == len(data) - 1


def own_files() -> set[Path]:
    """The files in the working folder, less the provided ones."""
    paths = (Path(folder, name) for folder, _, names in os.walk(".") for name in names)
    return {path for path in paths if not path.is_symlink()}
