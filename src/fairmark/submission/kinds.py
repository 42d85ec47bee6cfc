"""What a file's name says that it holds."""

import re
from collections.abc import Iterable

# Browsers, mail programs and editors add a second ending to a file that they take for text.
_CODE = re.compile(r"\.(?:pyw?|ipynb)(?: ?\(\d+\))?(?:\.(?:txt|json|html?))?$", re.IGNORECASE)
_TAR = re.compile(r"\.(?:tar(?: ?\(\d+\))?(?:\.(?:gz|bz2|xz))?|tgz|tbz2?|txz)$", re.IGNORECASE)
_CLOSED = re.compile(r"\.(?:rar|7z|zipx|sitx|dmg|zst|z01|(?:py|ipynb)\.(?:gz|bz2|xz))$", re.IGNORECASE)

_VENV_FOLDERS = {"bin", "scripts", "lib", "lib64", "include", "share", "etc", "man"}


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def is_tar(path: str) -> bool:
    return bool(_TAR.search(path))


def is_closed_archive(path: str) -> bool:
    """An archive of a kind that fairmark does not open."""
    return bool(_CLOSED.search(path))


def may_hold_code(path: str) -> bool:
    return is_code(path) or is_zip(path) or is_tar(path) or is_closed_archive(path)


def without_ending(path: str) -> str:
    """The path of code or of an archive, less the ending that says so."""
    return path[:-4] if is_zip(path) else _TAR.sub("", _CODE.sub("", path))


def is_venv_part(name: str) -> bool:
    """Whether a name at the top of a virtual environment is the environment's, and not the student's."""
    return name.lower() in _VENV_FOLDERS or name in ("pyvenv.cfg", "CACHEDIR.TAG") or name.startswith(".")


def environment_parts(paths: Iterable[str]) -> tuple[str, ...]:
    """How the paths start that belong to environments. After `python -m venv .`, one also holds work."""
    paths = list(paths)
    parts = list({path.partition("/conda-meta/")[0] + "/" for path in paths if "/conda-meta/" in path})[:100]
    for folder in [path.removesuffix("pyvenv.cfg") for path in paths if path.endswith("/pyvenv.cfg")][:100]:
        names = {path[len(folder) :].partition("/")[0] for path in paths if path.startswith(folder)}
        own = set(filter(is_venv_part, names))
        parts += [folder] if own == names else [f"{folder}{name}/" for name in own]
    return tuple(parts)
