"""Recognises pickles by their content, without loading them."""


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
