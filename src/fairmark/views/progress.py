"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from typing import TYPE_CHECKING, Self

from fairmark.core.text import printable

if TYPE_CHECKING:
    import rich.progress

BAR_SECONDS, LOG_SECONDS = 0.1, 10


class Progress:
    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._title, self._done, self._total, self._shown = "", 0, 0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end_stage()

    def end_stage(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def stage(self, title: str, total: int = 0) -> None:
        self._title, self._done, self._total, self._shown = title, 0, total, time.monotonic()
        if total and sys.stderr.isatty():
            self._bar = _start_bar(title, total)
        else:
            self.say(f"{title} {total:,}..." if total else f"{title}...")

    def advance(self) -> None:
        self._done += 1
        interval = BAR_SECONDS if self._bar else LOG_SECONDS
        if time.monotonic() - self._shown < interval and not (self._bar and self._done == self._total):
            return
        self._shown = time.monotonic()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, refresh=True)
        else:
            self.say(f"{self._title}: {self._done:,} of {self._total:,}")

    def say(self, text: str) -> None:
        if self._bar:
            self._bar.console.print(printable(text), markup=False, emoji=False, highlight=False)
        else:
            print(printable(text), file=sys.stderr, flush=True)


def _start_bar(title: str, total: int) -> "rich.progress.Progress":
    from rich import console, progress

    bar = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console.Console(stderr=True),
        auto_refresh=False,  # Its thread would be running when the workers are forked.
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task(title, total=total)
    bar.start()
    return bar
