"""Lists the files that code has in its folder, without following links."""

import os
import sys
from contextlib import suppress


def is_folder(entry: os.DirEntry[str]) -> bool:
    is_junction = sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag
    return entry.is_dir(follow_symlinks=False) and not is_junction


def written_files() -> dict[str, tuple[int, int]]:
    """The size and time of each file in the working folder, less the provided ones."""
    found, pending = {}, [""]
    for folder in pending:
        with suppress(OSError), os.scandir(folder or ".") as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    status = entry.stat()
                    found[folder + entry.name] = (status.st_size, status.st_mtime_ns)
                elif is_folder(entry):
                    pending.append(f"{folder}{entry.name}/")
    return found
