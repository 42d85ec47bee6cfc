"""All that final grades follow from, apart from the marks sheet. `grade` stores it and `export` reads it."""

from pathlib import Path

import msgspec

from fairmark.classroom.late import LatePolicy
from fairmark.errors import FairmarkError
from fairmark.intake.entries import Student

ROLL = "roll.json"


class ManualCheck(msgspec.Struct, frozen=True):
    id: str
    title: str
    points: float
    extra: bool = False


class Standing(msgspec.Struct, frozen=True, omit_defaults=True):
    """A student's automatic score. With no score and no reason for that, the work is not graded yet."""

    student: Student
    score: float | None = None
    grader_error: bool = False
    refused: bool = False


class Roll(msgspec.Struct, frozen=True, kw_only=True):
    assignment: str
    title: str
    max_score: float
    layout: str
    manual: list[ManualCheck] = []
    late: LatePolicy | None = None
    standings: list[Standing] = []


def read_roll(folder: Path) -> Roll:
    path = folder / ROLL
    if not path.is_file():
        raise FairmarkError(f"{folder} holds no grades. Name the folder that `fairmark grade --out` wrote.")
    try:
        return msgspec.json.decode(path.read_bytes(), type=Roll)
    except msgspec.DecodeError as error:
        raise FairmarkError(f"{path} is damaged ({error}). Run `fairmark grade` again.") from None
