"""Sets up an assignment's sandboxes, and proves that they confine before any student's code runs."""

import json
import os
import socket
import sys
import tempfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from fairmark.course import PRIVATE_FOLDERS, Assignment, packaged_course
from fairmark.errors import FairmarkError, GraderError
from fairmark.sandbox import scratch, selftest
from fairmark.sandbox.plan import Plan
from fairmark.sandbox.process import Ended, Sandbox, request
from fairmark.sandbox.provided import copy_provided, unpacks
from fairmark.sandbox.starters import Forker, Spawner


class Launcher:
    """`confine` is True to insist on confinement, None to confine where possible, and False for none."""

    def __init__(self, assignment: Assignment, confine: bool | None, private: Iterable[Path] = ()) -> None:
        self.wanted = confine
        self.confined: bool | None = None  # Until it is known.
        self.secrets = [assignment.root, packaged_course(), *(path.resolve() for path in private)]
        settings = assignment.settings
        for source in settings.provides.values():
            if not (assignment.root / source).exists():
                raise assignment.slip(source, f"{assignment.root / source} does not exist.")
        for library in settings.libraries:
            if not find_spec(library.partition(".")[0]):
                raise assignment.slip(library, f"the library {library} is not installed.")
        self.assignment = assignment
        self.home = Path(tempfile.mkdtemp(prefix="fairmark-")).resolve()
        # A sandbox that runs as another user must pass through these, but may not list them.
        for name, mode in {
            ".": 0o711,
            "boxes": 0o711,
            "provided": 0o711,
            "private": 0o700,
            "root": 0o700,
        }.items():
            (self.home / name).mkdir(exist_ok=True)
            (self.home / name).chmod(mode)
        copies: dict[tuple[str, bool], tuple[str, Path]] = {}
        links = {}
        for name, source in settings.provides.items():
            copy = (name, self.home / "provided" / name)
            links[name] = str(copies.setdefault((source, unpacks(name, Path(source))), copy)[1])
        limits = settings.limits
        secrets = list(map(str, self.secrets))
        self.plan = Plan(
            str(self.home),
            links,
            secrets,
            settings.libraries,
            settings.warm_up,
            limits.memory_mb,
            limits.disk_mb,
        )
        self.forks = sys.platform == "linux" and not os.environ.get("FAIRMARK_NO_FORK")
        self.starter: Forker | Spawner | None = None
        mask = os.umask(0o022)
        try:
            self.starter = Forker(self.plan) if self.forks else Spawner(self.plan)
            for (source, _), (name, target) in copies.items():
                copy_provided(name, assignment.root / source, target)
        except BaseException:
            self.close()
            raise
        finally:
            os.umask(mask)

    def start(self) -> Sandbox:
        assert self.starter
        return self.starter.start(self.settle())

    def settle(self) -> bool:
        """Whether sandboxes are confined. The first call runs the self-test."""
        if self.confined is None:
            problem = "" if self.wanted is False else self._self_test()
            if problem and self.wanted:
                raise FairmarkError(
                    f"Students' code cannot be confined on this machine: {problem}. Grade on Linux 5.13 or "
                    "later or, if you trust every submission with your files, pass --no-sandbox."
                )
            self.confined = self.wanted is not False and not problem
        return self.confined

    def _self_test(self) -> str:
        assert self.starter
        if sys.platform == "win32":
            return "Windows offers no sandbox that fairmark can use (WSL 2 does)"
        try:
            sandbox = self.starter.start(confine=True)
        except GraderError as error:
            self.starter.start(confine=False).close()  # Raises if the fault is not the confinement's.
            return str(error).removeprefix("The sandbox could not start: ").rstrip(".")
        canary = self.home / "private" / "canary"
        canary.touch()
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
            listener.bind(("127.0.0.1", 0))
            targets = (str(canary), self._sample_secrets(), listener.getsockname()[1], os.getpid())
            try:
                sandbox.send(request(selftest.breaches, *targets))
                kind, found = json.loads(sandbox.receive())[:2]
            except Ended:
                return "the self-test crashed"
            finally:
                sandbox.close()
        if kind != "value":
            return f"the self-test failed ({found[0]}: {found[1]})"
        return f"in a self-test, a sandbox could {'; '.join(found)}" if found else ""

    def _sample_secrets(self) -> list[str]:
        """One file from each place that must be closed."""
        courses, others = self.secrets[:2], self.secrets[2:]
        places = [course / name for course in courses for name in (*PRIVATE_FOLDERS, "data")] + others
        found = []
        for place in dict.fromkeys(places):
            files = (Path(folder, name) for folder, _, names in os.walk(place) for name in names)
            file = (
                place
                if place.is_file()
                else next((f for f in files if f.is_file() and not f.is_symlink()), None)
            )
            if file:
                found.append(str(file))
        return found

    def close(self) -> None:
        if self.starter:
            self.starter.close()
        scratch.remove(str(self.home))
