"""Adjusts libraries for a sandbox, whenever they come to be imported: no downloads, no windows, no
processes, and seeded global generators."""

import builtins
import os
import random
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from fairmark.sandbox.inside import loader, paths, threads

_seed = 0


def seed(value: int) -> None:
    global _seed
    _seed = value
    random.seed(value)
    if numpy_random := sys.modules.get("numpy.random"):
        _seed_numpy(numpy_random)
    if torch := sys.modules.get("torch"):
        _seed_torch(torch)


def _seed_numpy(module: Any) -> None:
    module.seed(_seed)


def _seed_torch(module: Any) -> None:
    module.default_generator.manual_seed(_seed)  # `torch.manual_seed` is slow, as it tells every device.


def _succeed(*args: object, **kwargs: object) -> bool:
    return True


def _disable(*names: str) -> Callable[[ModuleType], None]:
    return lambda module: vars(module).update(dict.fromkeys(names, _succeed))


def _excuse(function: Callable[..., None]) -> Callable[..., None]:
    """The kernel cannot deny these calls by folder, so it denies them all. On its own files, code goes on
    as if they had worked: shelve and tarfile, for two, make them in passing."""

    def excused(path: Any, *args: Any, **kwargs: Any) -> None:
        try:
            function(path, *args, **kwargs)
        except PermissionError:
            if isinstance(path, int) or not _is_own(os.fsdecode(path)):
                raise

    return excused


def _is_own(path: str) -> bool:
    return (os.path.realpath(path, strict=True) + os.sep).startswith(os.path.realpath(loader.home) + os.sep)


def _without_widgets(notebook: ModuleType) -> None:
    """A progress bar for Jupyter needs a browser to draw it."""
    plain = sys.modules["tqdm.std"]
    vars(notebook).update(
        tqdm=plain.tqdm, tqdm_notebook=plain.tqdm, trange=plain.trange, tnrange=plain.trange
    )


_ADJUSTMENTS: dict[str, Callable[[ModuleType], None]] = {
    "nltk": _disable("download"),
    "matplotlib.pyplot": _disable("show", "pause", "waitforbuttonpress"),
    "multiprocessing": threads.adjust_multiprocessing,
    "concurrent.futures.process": threads.adjust_executor,
    "numpy.random": _seed_numpy,
    "torch": _seed_torch,
    "torch.utils.data.dataloader": threads.adjust_data_loader,
    "numpy.lib._datasource": paths.adjust_numpy,
    "urllib.request": paths.adjust_urllib,
    "tqdm.notebook": _without_widgets,
    "shutil": _disable("copymode", "copystat"),  # chmod is denied, but copying a file is not.
}


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _ADJUSTMENTS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adjust(module: ModuleType) -> None:
                execute(module)
                _ADJUSTMENTS[name](module)

            spec.loader.exec_module = execute_and_adjust  # type: ignore[method-assign]
        return spec


def install() -> None:
    for name, adjust in _ADJUSTMENTS.items():
        if name in sys.modules:
            adjust(sys.modules[name])
    sys.meta_path.insert(1, _Finder())
    vars(builtins)["display"] = print  # Notebooks have it without an import.
    os.chmod, os.utime = _excuse(os.chmod), _excuse(os.utime)
    paths.install()
    sys.breakpointhook = _succeed
