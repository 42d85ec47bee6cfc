"""A thread in the grader that measures every live sandbox, and ends those that pass a limit."""

import os
import threading
from typing import Protocol

TICK = 0.05


class Watched(Protocol):
    def inspect(self) -> None: ...


class _Watchdog:
    def __init__(self) -> None:
        self.watched: set[Watched] = set()
        self.thread: threading.Thread | None = None
        self.stopping = threading.Event()

    def watch(self, sandbox: Watched) -> None:
        self.watched.add(sandbox)
        self.resume()

    def resume(self) -> None:
        if self.watched and not self.thread:
            self.stopping.clear()
            self.thread = threading.Thread(target=self.run, name="watchdog", daemon=True)
            self.thread.start()

    def pause(self) -> None:
        if self.thread:
            self.stopping.set()
            self.thread.join()
            self.thread = None

    def run(self) -> None:
        while not self.stopping.wait(TICK):
            for sandbox in self.watched.copy():
                sandbox.inspect()


watchdog = _Watchdog()
if hasattr(os, "register_at_fork"):  # Forking is safe only with a single thread.
    os.register_at_fork(
        before=watchdog.pause, after_in_parent=watchdog.resume, after_in_child=watchdog.watched.clear
    )
