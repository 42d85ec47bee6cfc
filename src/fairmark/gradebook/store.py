"""`marking.db`: what was entered in the marking app, and who changed what.

Every change belongs to an action, which is one transaction and keeps the values that it replaced.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from fairmark.core.errors import FairmarkError
from fairmark.gradebook.remarks import Comment
from fairmark.gradebook.rubric import Rubric

STORE = "marking.db"
RUBRIC = ""  # Stands where a student's id would, for the question's rubric.
FORMAT = 1
WAIT_SECONDS = 30  # For another process's transaction.

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS actions (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, marker TEXT NOT NULL, window TEXT NOT NULL,
    question TEXT NOT NULL, what TEXT NOT NULL, can_undo INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS entries (
    question TEXT NOT NULL, student TEXT NOT NULL, value TEXT, action INTEGER NOT NULL,
    PRIMARY KEY (question, student)
);
CREATE TABLE IF NOT EXISTS changes (
    action INTEGER NOT NULL, student TEXT NOT NULL, before TEXT, after TEXT, PRIMARY KEY (action, student)
);
CREATE INDEX IF NOT EXISTS changes_by_student ON changes (student);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class StoredMark(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that markers entered for one student on one question: a check, or the whole grade."""

    work: str  # The `Standing.work` that it was given for.
    items: tuple[str, ...] = ()  # Ids in the rubric.
    adjustment: float = 0  # On top of the items.
    points: float | None = None  # In place of items.
    is_excused: bool = False
    reason: str = ""
    comments: tuple[Comment, ...] = ()
    overrules: str = ""  # The value in marks.csv that a person saw, and set aside.
    released: str = ""  # The `review_code` of held work that a person has let stand.


@dataclass
class Stored:
    rubrics: dict[str, Rubric] = field(default_factory=dict)  # By question.
    marks: dict[str, dict[str, StoredMark]] = field(default_factory=dict)  # By question, then student.
    version: int = 0  # The last action's id.


class Action(NamedTuple):
    id: int
    time: str
    marker: str
    window: str  # Tells apart the browser's tabs, whoever uses them.
    question: str
    what: str
    can_undo: bool


class Change(NamedTuple):
    student: str
    before: str | None  # JSON.
    after: str | None


class Store:
    """One transaction. Times are in UTC."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def version(self) -> int:
        return int(self._run("SELECT coalesce(max(id), 0) FROM actions").fetchone()[0])

    def read(self, since: Stored | None = None) -> Stored:
        """Everything. With an earlier reading, only what has changed is decoded."""
        since = since or Stored(version=-1)
        stored = Stored(dict(since.rubrics), {key: dict(each) for key, each in since.marks.items()})
        stored.version = self.version()
        rows = self._run("SELECT question, student, value FROM entries WHERE action > ?", [since.version])
        for question, student, value in rows:
            match _decode(student, value):
                case Rubric() as rubric:
                    stored.rubrics[question] = rubric
                case StoredMark() as mark:
                    stored.marks.setdefault(question, {})[student] = mark
                case None:
                    stored.marks.get(question, {}).pop(student, None)
        return stored

    def last_change(self, question: str, student: str) -> Action | None:
        where = "id = (SELECT action FROM entries WHERE question = ? AND student = ?)"
        return next(iter(self._actions(where, question, student)), None)

    def last_to_undo(self, marker: str, question: str) -> Action | None:
        return next(iter(self._actions("marker = ? AND question = ? AND can_undo", marker, question)), None)

    def changed_since(self, version: int) -> list[tuple[str, str]]:
        """Each question and student whose value is newer."""
        return self._run("SELECT question, student FROM entries WHERE action > ?", [version]).fetchall()

    def history(self, student: str | None, before: int | None, limit: int) -> list[Action]:
        """The latest actions first: everyone's, or those that touched the student or a rubric."""
        where = "(?1 IS NULL OR id IN (SELECT action FROM changes WHERE student IN (?1, ?2)))"
        return self._actions(f"{where} AND (?3 IS NULL OR id < ?3)", student, RUBRIC, before, limit=limit)

    def students_of(self, action: Action) -> list[str]:
        return [change.student for change in self._changes(action.id) if change.student != RUBRIC]

    def before(self, action: Action) -> dict[str, StoredMark | Rubric | None]:
        """The values that the action replaced."""
        return {change.student: _decode(change.student, change.before) for change in self._changes(action.id)}

    def _changes(self, action: int) -> list[Change]:
        rows = self._run(
            "SELECT student, before, after FROM changes WHERE action = ? ORDER BY rowid", [action]
        )
        return [Change(*row) for row in rows]

    def start_rubric(self, question: str, rubric: Rubric) -> None:
        """Keep the rubric as the grader has it. That is nobody's action."""
        self._put(question, RUBRIC, _encode(rubric), self.version() + 1)

    def act(
        self,
        marker: str,
        window: str,
        question: str,
        what: str,
        values: dict[str, StoredMark | Rubric | None],
    ) -> int:
        """Set these students' values, or the rubric's. None clears one. Gives the action's id."""
        texts = {student: _encode(value) for student, value in values.items()}
        return self._act(marker, window, question, what, texts, can_undo=True)

    def undo(self, action: Action, marker: str, window: str) -> int:
        texts = {change.student: change.before for change in self._changes(action.id)}
        self.keep(action)
        return self._act(marker, window, action.question, f"Undid: {action.what}", texts, can_undo=False)

    def keep(self, action: Action) -> None:
        """Put the action beyond undoing."""
        self._run("UPDATE actions SET can_undo = 0 WHERE id = ?", [action.id])

    def is_overtaken(self, action: Action) -> bool:
        """Whether something that the action set has another value now."""
        changes = self._changes(action.id)
        return any(self._get(action.question, change.student) != change.after for change in changes)

    def _act(
        self, marker: str, window: str, question: str, what: str, texts: dict[str, str | None], can_undo: bool
    ) -> int:
        action, now = self.version() + 1, datetime.now(UTC).isoformat(timespec="seconds")
        row = Action(action, now, marker, window, question, what, can_undo)
        self._run("INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        for student, text in texts.items():
            change = action, student, self._get(question, student), text
            self._run("INSERT INTO changes VALUES (?, ?, ?, ?)", change)
            self._put(question, student, text, action)
        return action

    def _get(self, question: str, student: str) -> str | None:
        rows = self._run("SELECT value FROM entries WHERE question = ? AND student = ?", [question, student])
        return next((value for (value,) in rows), None)

    def _put(self, question: str, student: str, text: str | None, action: int) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", [question, student, text, action])

    def _actions(self, where: str, *values: object, limit: int = 1) -> list[Action]:
        rows = self._run(f"SELECT * FROM actions WHERE {where} ORDER BY id DESC LIMIT {limit:d}", values)
        return [Action(*row) for row in rows]


@contextmanager
def transaction(folder: Path, writes: bool = False) -> Iterator[Store]:
    """What the block writes is on disk when it ends. If it raises, none of it is."""
    path = folder / STORE
    try:
        address = f"{path.resolve().as_uri()}?mode=rw"  # So that a store that has gone is not made anew.
        with closing(
            sqlite3.connect(address, timeout=WAIT_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            # With the default journal the store is one file, which can be copied or kept on a shared drive.
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA fullfsync = ON")
            [(stored_format,)] = connection.execute("PRAGMA user_version")
            if stored_format > FORMAT:
                raise FairmarkError(f"{path} has format {stored_format}; upgrade fairmark to read it.")
            if not stored_format:
                connection.executescript(_SCHEMA)
            connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield Store(connection)
            connection.execute("COMMIT")
    except (sqlite3.Error, msgspec.DecodeError) as error:
        verb = "written" if writes else "read"
        raise FairmarkError(f"{path}, which holds the app's marks, could not be {verb}: {error}.") from None


def _decode(student: str, text: str | None) -> StoredMark | Rubric | None:
    if text is None:
        return None
    return (
        msgspec.json.decode(text, type=Rubric)
        if student == RUBRIC
        else msgspec.json.decode(text, type=StoredMark)
    )


def _encode(value: StoredMark | Rubric | None) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
