"""Joins what was entered in the marking app to what was entered in `marks.csv`."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from fairmark.core.errors import FairmarkError
from fairmark.core.text import exact, number, plural
from fairmark.gradebook.mark_history import read_history
from fairmark.gradebook.remarks import Item, Remarks
from fairmark.gradebook.roster import OVERRIDE, Roster, Standing
from fairmark.gradebook.rubric import Rubric, rubric_of, unfollowed_changes
from fairmark.gradebook.store import STORE, Stored, StoredMark, transaction
from fairmark.gradebook.student_marks import Mark, Marks, StudentMarks


def read_stored(folder: Path) -> Stored:
    if (folder / STORE).exists():
        with transaction(folder) as store:
            return store.read()
    if read_history(folder).has_store:
        raise FairmarkError(
            f"{folder / STORE} is missing, with the marks that were entered in the app. "
            f"Put it back, or start again by saving an empty file as {STORE}."
        )
    return Stored()


def with_app_marks(folder: Path, roster: Roster, sheet: Marks) -> Marks:
    try:
        return join(sheet, read_stored(folder), roster)
    except FairmarkError as error:
        return Marks(problems=list(dict.fromkeys([*sheet.problems, str(error)])), is_unreadable=True)


def join(sheet: Marks, stored: Stored, roster: Roster) -> Marks:
    """Both kinds of marks. Neither argument is changed."""
    if sheet.is_unreadable or not stored.version:
        return sheet
    marks = replace(
        sheet, students=dict(sheet.students), problems=[*sheet.problems], notices=[*sheet.notices]
    )
    limits, standings = roster.limits(), {each.student.id: each for each in roster.standings}
    rubrics = {check.id: rubric_of(check, stored.rubrics.get(check.id)) for check in roster.manual}
    for check in roster.manual:
        marks.notices += unfollowed_changes(check, rubrics[check.id])
    waiting, overruled = set(), Counter[str]()
    for question, entered in stored.marks.items():
        if question not in limits:
            if entered:
                count = plural(len(entered), "student")
                marks.notices.append(
                    f"The app's marks of {count} for {question} wait for that check to return."
                )
            continue
        # A check that has become automatic keeps the rubric that it was marked with.
        rubric, limit = rubrics.get(question) or stored.rubrics.get(question), limits[question]
        for student, entry in entered.items():
            if student not in standings:
                waiting.add(student)
                continue
            if (own := marks.students.get(student)) is sheet.students.get(student) or own is None:
                own = marks.students[student] = own.copy() if own else StudentMarks()
            _add_remarks(own, question, entry, rubric, standings[student])
            mark = mark_of(entry, rubric, limit)
            if mark and mark.points is not None and float(mark.points) > limit:
                own.has_error = True
                marks.problems.append(
                    f"For {student}, {question}: the app's mark of {mark} is over {number(limit)}. "
                    "Change it with `fairmark mark`."
                )
            elif mark:
                overruled[question] += _add_mark(own, question, mark, entry.overrules, standings[student])
    marks.notices += [
        f"The app's marks of {each} wait for a download with that student." for each in sorted(waiting)
    ]
    marks.notices += [
        f"For {question}, markers have replaced {plural(count, 'mark')} of marks.csv in the app."
        for question, count in overruled.items()
        if count
    ]
    return marks


def mark_of(entry: StoredMark, rubric: Rubric | None, limit: float) -> Mark | None:
    """The mark that an entry amounts to. It has none if it holds only comments."""
    if entry.is_excused:
        return Mark(None, entry.work)
    if rubric and entry.items:
        return Mark(max(Decimal(0), min(total_of(entry, rubric, limit), exact(limit))), entry.work)
    return None if entry.points is None else Mark(exact(entry.points), entry.work)


def total_of(entry: StoredMark, rubric: Rubric, limit: float) -> Decimal:
    """What the items and the adjustment come to, which may be below 0 or above the limit."""
    items = (item.points for item in rubric.items if item.id in entry.items)
    return sum(map(exact, (limit * rubric.counts_down, *items, entry.adjustment)), Decimal(0))


def _add_mark(own: StudentMarks, question: str, mark: Mark, overrules: str, standing: Standing) -> bool:
    """Gives whether the mark takes the place of another one in the sheet."""
    in_sheet = own.given.get(question)
    if in_sheet and in_sheet.points == mark.points:
        own.given[question] = in_sheet if in_sheet.is_for(standing) else mark
        return False
    if in_sheet and str(in_sheet) != overrules:
        own.disputes[question] = f"For {question}, marks.csv gives {in_sheet} and the app gives {mark}."
        return False
    own.given[question] = mark
    return in_sheet is not None


def _add_remarks(
    own: StudentMarks, question: str, entry: StoredMark, rubric: Rubric | None, standing: Standing
) -> None:
    comments = entry.comments
    if question == OVERRIDE:
        own.comment = "\n\n".join(filter(None, [own.comment, *(comment.text for comment in comments)]))
        own.released, comments = entry.released, ()
    if entry.work != standing.work:
        comments = tuple(each.unpinned() for each in comments)
    items = tuple(
        Item(each.text, each.points) for each in (rubric.items if rubric else ()) if each.id in entry.items
    )
    if items or comments or entry.reason:
        counts_down = bool(items and rubric and rubric.counts_down)
        own.remarks[question] = Remarks(items, counts_down, entry.adjustment, comments, entry.reason)
