"""Notices which files a course's graders read, so that a change to any of them is known to matter."""

import os
import site
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

_ENGINE = f"{Path(__file__).parent.parent}{os.sep}"
_EVENTS = frozenset(("open", "os.listdir", "os.scandir", "sqlite3.connect"))
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr")
MAX_FILES_NAMED = 10  # Past this many in one folder, the folder stands for them.


@dataclass
class _Listener:
    graders: str  # The folder of their code, with a separator at its end.
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


_listeners: list[_Listener] = []


@contextmanager
def noting_reads(course: Path, found: set[Path]) -> Iterator[None]:
    """Add to `found` what the graders' code reads in this block, other than Python and the system's files."""
    _install_hook()
    listener = _Listener(f"{course / 'graders'}{os.sep}")
    modules = set(sys.modules)
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
        # A module may have come from its cached bytecode, without its source being opened.
        imported = (getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - modules)
        names = {*(listener.read - listener.written), *filter(None, imported)}
        found.update(Path(name) for name in names if _is_course_data(name, course))


def folded_into_folders(paths: Iterable[Path]) -> set[Path]:
    paths = set(paths)
    crowded = {path for path, count in Counter(p.parent for p in paths).items() if count > MAX_FILES_NAMED}
    paths |= crowded
    return {path for path in paths if paths.isdisjoint(path.parents)}


def _is_course_data(name: str, course: Path) -> bool:
    installed = (_ENGINE, sys.prefix, sys.base_prefix, site.getusersitepackages(), *_SYSTEM)
    places = tuple(f"{place.removesuffix(os.sep)}{os.sep}" for place in installed)
    inner = name.removeprefix(f"{course}{os.sep}")
    if name.startswith(tuple(place for place in places if inner == name or place.startswith(str(course)))):
        return False
    # Libraries keep their caches in hidden folders.
    return not any(part.startswith((".", "__pycache__")) for part in inner.split(os.sep))  # noqa: PTH206


@cache
def _install_hook() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _listeners or not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    listener, frame = _listeners[-1], sys._getframe().f_back
    # The nearest caller that is the graders', ours or the import system's says whose read this is.
    while frame and not frame.f_code.co_filename.startswith((listener.graders, _ENGINE, "<frozen importlib")):
        frame = frame.f_back
    if frame and frame.f_code.co_filename.startswith(listener.graders):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT)
        name = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 - links must stay as they are named.
        (listener.written if writes else listener.read).add(name)
