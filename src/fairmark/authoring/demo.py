"""A sample class, made from an assignment's own samples and laid out as Blackboard's download."""

import io
import json
import random
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from fairmark.authoring.build import build
from fairmark.authoring.shipping import TEMPLATES, write_text
from fairmark.core.course import Assignment, Course
from fairmark.core.files import write_atomically
from fairmark.core.text import number
from fairmark.gradebook.late import LatePolicy
from fairmark.gradebook.marks import MARKS
from fairmark.gradebook.roster import Roster
from fairmark.grading.provenance import files_in
from fairmark.platforms.sheet import Row, Sheet, read_sheet
from fairmark.submission.samples import (
    correct_samples,
    mistake_samples,
    patched,
    reference_submission,
    stub_submission,
)

POLICY = LatePolicy(deadline=datetime(2031, 3, 4, 23, 59, tzinfo=UTC), zone="UTC", percent=10)
SIZE = 25
PRACTICE = "screening"
HOURS_LATE = {3: 9, 9: 30}  # By the student's number.
EXTENDED, RESUBMITTED, UNMARKED = 9, 4, (6, 12)

Files = dict[str, bytes]
_MARKER = re.compile(rb"(?m)^ *# (BEGIN|END) SOLUTION.*\n")


def sample_id(student: int) -> str:
    return f"sample-{student:02}"


def download(assignment: Assignment) -> Files:
    """The class's files, by the names that Blackboard gives them."""
    files = {"rubric.pdf": b"%PDF-1.4\n"}  # A stray file.
    answers = _written_answers(assignment)
    for student, work in enumerate(islice(_hand_ins(assignment), SIZE), 1):
        if work and answers:
            name, data = answers[student % len(answers)]
            work = work | {name: data}
        when = POLICY.deadline + timedelta(hours=HOURS_LATE.get(student, -student), minutes=-student)
        files |= _attempt(assignment, student, when, work)
        if student == RESUBMITTED:
            first = dict(islice(stub_submission(assignment).files.items(), 1))
            files |= _attempt(assignment, student, when - timedelta(days=2), first)
    return files


def gradebook(assignment: Assignment) -> bytes:
    """The platform's own sheet, for `export` to fill in."""
    column = f"{assignment.name} [Total Pts: {number(assignment.settings.points)} Score] |1001"
    rows = [Row(["", "", sample_id(student), "", ""]) for student in range(1, SIZE + 1)]
    return Sheet(
        Row(["Last Name", "First Name", "Username", "Student ID", column]), rows, quote_all=True
    ).to_bytes()


def enter_marks(folder: Path, roster: Roster) -> None:
    """Fill in the sheet as an instructor might have by now: most marks, an extension and a comment."""
    sheet = read_sheet(folder / MARKS, lambda labels: "student" in labels, "a column named student")
    headings = sheet.header.cells
    for student, (row, standing) in enumerate(zip(sheet.rows, roster.standings, strict=True), 1):
        for check in roster.manual if standing.score is not None and student not in UNMARKED else ():
            column = next(
                index for index, heading in enumerate(headings) if heading.endswith(f"[{check.id}]")
            )
            row[column] = number(check.points * (1, 0.5, 1)[student % 3] if standing.score else 0)
        if student == EXTENDED:
            row[headings.index("extension")] = "2 days"
            row[headings.index("comment")] = "You had an extension, so there is no late penalty."
    write_atomically(folder / MARKS, sheet.to_bytes())


def write_practice_course(root: Path) -> Assignment:
    """A course of one small assignment, for trying out marking where the real one has nothing to mark."""
    templates = TEMPLATES / "practice"
    for source in files_in([templates]):
        inner = source.relative_to(templates).with_suffix("").as_posix()
        write_text(root / inner.replace("/", f"/{PRACTICE}/", 1), source.read_text(encoding="utf-8"))
    build(Course(root).assignment(PRACTICE))
    return Course(root).assignment(PRACTICE)


def _written_answers(assignment: Assignment) -> list[tuple[str, bytes]]:
    """The name and content of the file in each folder under `answers`, among the samples."""
    return [(path.name, path.read_bytes()) for path in sorted(assignment.fixtures.glob("answers/*/*.*"))]


def _hand_ins(assignment: Assignment) -> Iterator[Files]:
    reference, stub = reference_submission(assignment), stub_submission(assignment)
    main, *others = assignment.settings.files
    correct = cycle([*(sample.submission for sample in correct_samples(assignment)), reference])
    for work in (reference, *islice(correct, SIZE)):  # A student's code has no markers.
        work.files = {name: _MARKER.sub(b"", data) for name, data in work.files.items()}
    patches: dict[str, list[str]] = defaultdict(list)  # By target.
    for sample in mistake_samples(assignment):
        if (path := assignment.fixtures / "mistakes" / f"{sample.name}.py").is_file():
            patches[sample.target].append(path.read_text(encoding="utf-8-sig"))
    # A function with many known mistakes is one that students often get wrong.
    targets = sorted(patches, key=lambda target: -len(patches[target]))
    chance = random.Random(0)

    def wrong(count: int) -> Files:
        work = reference
        for target in targets[:count]:
            work = patched(work, min(chance.choices(patches[target], k=3), key=patches[target].index))
        # Of several files the last is often optional, and these students have not started it.
        return work.files | {name: stub.files[name] for name in others[1:][-1:]}

    # The endless loop comes first, so that the others are graded while it runs out its time.
    loops = [
        f"def {name}(*args):\n    while True:\n        pass\n" for name in targets if name.isidentifier()
    ]
    yield patched(reference, loops[-1] if loops else "").files
    yield next(correct).files
    yield next(correct).files
    yield wrong(1)
    yield {"homework.zip": _zipped(next(correct).files)}
    yield _with_notebook(wrong(2), main)
    yield stub.files
    yield wrong(0) | {main: re.sub(rb"(?m)^((?:def|class) .*):$", rb"\1", reference.files[main], count=1)}
    yield next(correct).files
    yield {}
    for count in cycle((1, 2, 3, 1, 4, 2, 0, 6)):
        yield wrong(count) if count else next(correct).files


def _with_notebook(files: Files, name: str) -> Files:
    sources = ["%matplotlib inline", *re.split(r"\n\n\n(?=def |class )", files[name].decode())]
    empty: dict[str, object] = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    cells = [{**empty, "source": source} for source in sources]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}, indent=1)
    others = {other: data for other, data in files.items() if other != name}
    return others | {name.removesuffix(".py") + ".ipynb": notebook.encode()}


def _attempt(assignment: Assignment, student: int, when: datetime, work: Files) -> Files:
    start = f"{assignment.name}_{sample_id(student)}_attempt_{when:%Y-%m-%d-%H-%M-%S}"
    if any("/" in name for name in work):  # The platform takes no folders.
        work = {"homework.zip": _zipped(work)}
    receipt = f"Name: ({sample_id(student)})\nAssignment: {assignment.name}\n"
    return {f"{start}.txt": receipt.encode()} | {f"{start}_{name}": data for name, data in work.items()}


def _zipped(files: Files) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"homework/{name}", content)
    return data.getvalue()
