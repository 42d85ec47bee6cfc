"""What a sandbox may read and use. The grader writes it down; the process that confines reads it."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MB = 2**20

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/etc/localtime", "/usr/share/fonts", "/etc/mime.types", "/dev/urandom"),
    *("/sys/devices/system/cpu", "/sys/fs/cgroup", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    *("/System/Library", "/Library/Fonts", "/private/var/db/timezone"),
    # A Python from Homebrew or MacPorts loads OpenSSL, SQLite and others from their own folders.
    *(f"{brew}/{part}" for brew in ("/opt/homebrew", "/usr/local") for part in ("opt", "Cellar", "lib")),
    "/opt/local/lib",
)


class Plan(NamedTuple):
    home: str  # Holds `provided`, and `boxes` with a folder for each sandbox.
    python: list[str]  # Where modules are imported from.
    secrets: list[str]  # Closed even where they lie within the Python installation.
    libraries: list[str]
    warm_up: str
    memory_mb: float
    disk_mb: float

    @staticmethod
    def parse(text: str) -> "Plan":
        return Plan(*json.loads(text))

    @property
    def boxes(self) -> str:
        return f"{self.home}{os.sep}boxes"

    def readable(self) -> list[Path]:
        """The provided files, the Python installation and the system's libraries. Secrets may lie within."""
        paths = {path.resolve() for path in self._wanted()} - set(map(Path, self.secrets))
        return sorted(path for path in paths if paths.isdisjoint(path.parents))

    def aliases(self) -> list[Path]:
        """The names of readable places that lead through a link, such as /lib."""
        return sorted(path for path in self._wanted() if path != path.resolve())

    def _wanted(self) -> list[Path]:
        names = [f"{self.home}/provided", *self.python, f"{sys.base_prefix}/lib", *self._shared(), *_SYSTEM]
        return [path for path in map(Path, names) if path.is_absolute() and path.exists()]

    def _shared(self) -> list[str]:
        """Where libraries keep files, under `share`. The system's own has much else, such as the work that
        nbgrader has collected, so there only the folders that are named for an installed library are open."""
        share = Path(sys.prefix, "share")
        if sys.prefix not in ("/usr", "/usr/local"):
            return [str(share)]
        names = {
            path.name
            for place in self.python
            if place.endswith("-packages")
            for path in Path(place).glob("*")
        }
        return [str(share / name) for name in sorted(names - {"nbgrader"})]

    def closed(self) -> list[Path]:
        """The secrets, with the course of every copy of fairmark that lies in a readable place."""
        packages = ("", "*-packages/", "python*/*-packages/")
        courses = (
            course
            for root in self.readable()
            if not root.is_relative_to("/sys")
            for pattern in packages
            for course in root.glob(f"{pattern}fairmark/_course")
        )
        return sorted({*map(Path, self.secrets), *courses})

    def open_paths(self) -> Iterator[Path]:
        """The readable places, split up so as to leave out the secrets: Landlock has no rule that denies."""
        closed, pending = self.closed(), self.readable()
        while pending:
            path = pending.pop()
            if path in closed:
                continue
            if any(secret.is_relative_to(path) for secret in closed):
                pending += [child for child in path.iterdir() if not child.is_symlink()]
            else:
                yield path

    def limit_resources(self, address_space: int | None = None) -> None:
        """The limits that the kernel enforces at once. The watchdog enforces the rest."""
        if sys.platform != "win32":
            import resource

            limits = {
                resource.RLIMIT_FSIZE: int(self.disk_mb * MB),
                resource.RLIMIT_CORE: 0,
                resource.RLIMIT_NOFILE: 256,
                resource.RLIMIT_AS: address_space,
            }
            for kind, value in limits.items():
                hard = resource.getrlimit(kind)[1]
                if value is not None and (hard == resource.RLIM_INFINITY or value < hard):
                    resource.setrlimit(kind, (value, value))
