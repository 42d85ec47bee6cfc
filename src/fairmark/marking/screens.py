"""What the templates of the app's pages are given."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fairmark.core.errors import FairmarkError
from fairmark.gradebook.grades import STATUSES
from fairmark.gradebook.roster import OVERRIDE, Check, ManualCheck, Roster, Standing
from fairmark.gradebook.store import transaction
from fairmark.marking.desk import Desk
from fairmark.marking.documents import definitions, lay_out
from fairmark.marking.queues import OWED, key_of, rows
from fairmark.marking.snapshot import Snapshot
from fairmark.marking.work import Work, is_blank, read_work
from fairmark.views.feedback import VERDICTS, with_path
from fairmark.views.lines import near_misses

HISTORY_PAGE = 200
MAX_STAND_INS = 3


@dataclass
class Progress:
    check: Check
    states: Counter[str]
    piles: int  # Of the answers that are left, with those that are alike as one.
    repairable: int

    @property
    def owed(self) -> int:
        return sum(self.states[state] for state in OWED)

    @property
    def total(self) -> int:
        return self.states.total() - self.states["none"]


def overview(desk: Desk) -> dict[str, Any]:
    now = desk.snapshots.now()
    likenesses, progress = desk.likenesses.of(now), {}
    for check in now.questions:
        found = list(rows(now, check, likenesses))
        left = [row for row in found if row.state in (*OWED, "open")]
        piles = len({(row.group or row.id, row.state) for row in left})
        repairable = sum(row.repaired is not None for row in left)
        progress[check.id] = Progress(check, Counter(row.state for row in found), piles, repairable)
    manual = [progress[check.id] for check in now.roster.manual]
    failed = [progress[check.id] for check in now.roster.automatic if progress[check.id].total]
    owing = (each for each in progress.values() if each.owed)
    return {
        "roster": now.roster,
        "manual": manual,
        "failed": failed,
        "whole": progress[OVERRIDE],
        "first": next(owing, None),
        "final": sum(grade.is_final for grade in now.grades),
        "statuses": Counter(STATUSES[grade.status] for grade in now.grades if not grade.is_final),
        "problems": [*now.marks.problems, *filter(None, [desk.publisher.problem])],
        "notices": now.marks.notices,
        "folder": desk.folder,
    }


def kind_of(check: Check) -> str:
    return "manual" if isinstance(check, ManualCheck) else "whole" if check.id == OVERRIDE else "automatic"


def answer(desk: Desk, question: str, student: str, file: str, page: int) -> dict[str, Any]:
    """A student's answer to the question or, with `file`, another of their files. A PDF opens at `page`."""
    now = desk.snapshots.now().of([student])
    check, standing = now.question(question), now.standing(student)
    work, kind = read_work(desk.folder, standing), "file" if file else kind_of(check)
    checked = work.checked(check)
    remark, shown, cells, parts = "", [], [], []
    if file:
        if file not in work.files:
            raise FairmarkError("There is no such file in this work.")
        shown = [file]
    elif kind == "manual" and work.copy:
        remark, shown = _written(work, check, now.roster)
        cells = checked.answer.numbers if checked and checked.answer else []
    elif kind == "automatic":
        place = with_path(checked, work.sources).location if checked else None
        parts = [definitions(name, work.files[name], check.target, place) for name in work.sources]
        parts = [each for each in parts if each.blocks]
        shown = (
            [] if parts else [name for name in work.sources if name.endswith(check.target)] or work.sources
        )
    misses = near_misses(work.result) if work.result else []
    return {
        "roster": now.roster,
        "kind": kind,
        "standing": standing,
        "key": key_of(student),
        "grade": now.grades[0],
        "statuses": STATUSES,
        "verdicts": VERDICTS,
        "work": work,
        "checked": checked,
        "near_miss": next((each for each in misses if checked in each.checks), None),
        "remark": remark,
        "names": sorted(work.files, key=lambda name: (name.count("/"), name)),
        # Any other name for a file may hold the student's own.
        "asked": {each.target for each in now.questions},
        "documents": parts or [lay_out(name, work.files, desk.converter, cells, page) for name in shown],
        "others": [name for name in work.other_documents(now.roster) if name not in shown],
        "is_unchanged": kind == "manual" and _is_unchanged(desk, now, check, standing, work),
    }


def _written(work: Work, check: Check, roster: Roster) -> tuple[str, list[str]]:
    """A remark if the answer is not where it should be, and the files to show."""
    answers, checked = work.answers(check), work.checked(check)
    if checked and checked.answer:
        return (
            ("This question was left unanswered.", []) if is_blank(answers) else ("", [checked.answer.file])
        )
    if not is_blank(answers) or (checked and checked.figures and not answers):
        return "", [each.name for each in answers]
    remark = f"{check.target} is empty." if answers else f"{check.target} was not handed in."
    others = work.other_documents(roster)[:MAX_STAND_INS]
    return (f"{remark} The answer may be in these other files." if others else remark), others


def _is_unchanged(desk: Desk, now: Snapshot, check: Check, standing: Standing, work: Work) -> bool:
    """Whether the mark is for earlier work that had this very answer."""
    marks = now.marks.students.get(standing.student.id)
    mark = marks.given.get(check.id) if marks else None
    if mark is None or mark.is_for(standing) or not (earlier := desk.folder.work(mark.work)):
        return False
    with suppress(IndexError):  # The earlier notebook had fewer cells.
        return Work(work.result, earlier).content(check, now.roster) == work.content(check, now.roster)
    return False


def history(desk: Desk, key: str, before: int | None) -> dict[str, Any]:
    now = desk.snapshots.now()
    keys = {each.student.id: key_of(each.student.id) for each in now.roster.standings}
    student = next((name for name in keys if keys[name] == key), None)
    with transaction(desk.folder.path) as store:
        actions = store.history(student, before, HISTORY_PAGE)
        touched = [
            [each for each in store.students_of(action) if student in (None, each)] for action in actions
        ]
    times = (datetime.fromisoformat(action.time).astimezone() for action in actions)
    return {
        "roster": now.roster,
        "student": student,
        "key": key,
        "actions": list(zip(actions, times, touched, strict=True)),
        "older": actions[-1].id if len(actions) == HISTORY_PAGE else None,
        "titles": {check.id: check.title for check in now.questions},
        "names": {name: each.student.name or name for name, each in now.standings.items()},
        "keys": keys,
        "numbers": {name: number for number, name in enumerate(sorted(keys, key=keys.__getitem__), 1)},
    }
