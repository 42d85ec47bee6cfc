"""Keeps grades.csv, the feedback pages and the report in step with the marks while the app runs."""

import threading
import time
from pathlib import Path

from fairmark.classroom.folder import writing_pages
from fairmark.classroom.refresh import file_stamp, publish
from fairmark.core.errors import FairmarkError
from fairmark.gradebook.grades import Grade
from fairmark.gradebook.mark_history import note_store
from fairmark.gradebook.table import GRADES
from fairmark.marking.snapshot import Snapshot, Snapshots

PAUSE_SECONDS = 1
REST = 5  # After writing, it rests this many times as long, so that markers of a large class are not slowed.


class Publisher:
    def __init__(self, folder: Path, snapshots: Snapshots) -> None:
        self.problem = ""  # Why the files are behind, if they are.
        self._folder, self._snapshots = folder, snapshots
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._published: Snapshot | None = None
        self._shown: list[Grade] = []
        self._table = (
            ""  # The stamp that grades.csv was left with. Another means that someone else has written.
        )

    def start(self) -> None:
        threading.Thread(target=self._run, name="publisher", daemon=True).start()

    def stop(self) -> None:
        self._stop.set()
        self.catch_up()

    def catch_up(self) -> None:
        """Write what has changed, unless `grade` is at work in the folder."""
        with self._lock:
            try:
                if self._snapshots.now() is not self._published:
                    self._publish()
                self.problem = ""
            except FairmarkError as error:
                self.problem = str(error)
            except OSError as error:
                self.problem = f"{error.filename} could not be brought up to date: {error.strerror}."

    def _publish(self) -> None:
        with writing_pages(self._folder) as folder:
            if folder:
                if self._snapshots.now().stored.version:
                    note_store(self._folder)
                now, table = self._snapshots.now(), self._folder / GRADES
                shown, self._shown = self._shown if file_stamp(table) == self._table else [], []
                self._shown = publish(folder, now.roster, now.marks, shown)
                self._published, self._table = now, file_stamp(table)

    def _run(self) -> None:
        pause: float = PAUSE_SECONDS
        while not self._stop.wait(pause):
            started = time.thread_time()
            self.catch_up()
            pause = max(PAUSE_SECONDS, REST * (time.thread_time() - started))
