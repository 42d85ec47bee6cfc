"""`check --watch`: checks again on each save."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import watchfiles

from fairmark.core.errors import FairmarkError
from fairmark.core.text import printable
from fairmark.submission.kinds import is_code
from fairmark.views.terminal import clear_screen

WAITING = "\nWatching for changes. Press Ctrl-C to stop."


def watch(path: Path, output: Path | None, check: Callable[[], object]) -> None:
    """Call `check` now, and after each change under `path` other than to its `output`, until Ctrl-C."""
    path, output = path.resolve(), output and output.resolve()
    is_source = watchfiles.DefaultFilter()

    def matters(change: watchfiles.Change, name: str) -> bool:
        file = Path(name)
        if file == output or not file.is_relative_to(path) or _is_our_log(file):
            return False
        inner = file.relative_to(path)
        return not any(part.startswith((".", "#")) for part in inner.parts) and is_source(change, str(inner))

    changes = watchfiles.watch(
        path if path.is_dir() else path.parent,  # Editors save by replacing the file.
        watch_filter=matters,
        step=20,
        recursive=path.is_dir(),
        yield_on_timeout=True,
        rust_timeout=100,
        ignore_permission_denied=True,
    )
    next(changes)  # This starts the watcher, which from now on collects even the saves made during a check.
    check()
    print(WAITING, flush=True)
    for _ in filter(None, changes):
        clear_screen()
        try:
            check()
        except (FairmarkError, OSError) as error:  # The next save may put it right.
            print(printable(str(error)))
        print(WAITING, flush=True)


def _is_our_log(file: Path) -> bool:
    """With `> log.txt` or `| tee log.txt`, each check would otherwise set off the next."""
    with suppress(OSError):
        if file.is_file() and not is_code(file.name):
            with file.open("rb") as log:
                log.seek(max(file.stat().st_size - 2**16, 0))
                return WAITING.strip().encode() in log.read()
    return False
