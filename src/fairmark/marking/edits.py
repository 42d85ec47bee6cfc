"""Carries out what a marker asks for, or says why not. Each edit is one action in the store."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from msgspec.structs import replace

from fairmark.classroom.folder import OutputFolder
from fairmark.core.errors import FairmarkError
from fairmark.core.text import exact, number, plural, shorten
from fairmark.gradebook.app_marks import mark_of, total_of
from fairmark.gradebook.remarks import Comment
from fairmark.gradebook.roster import OVERRIDE, ManualCheck, Standing
from fairmark.gradebook.rubric import Rubric, RubricItem
from fairmark.gradebook.store import RUBRIC, Store, StoredMark
from fairmark.gradebook.student_marks import Mark, review_code
from fairmark.marking import requests as edits
from fairmark.marking.pins import pinned, pinned_again
from fairmark.marking.requests import MAX_TEXT, Request
from fairmark.marking.snapshot import Snapshot
from fairmark.platforms.sheet import parse_number

MAX_ITEMS = 100


@dataclass(frozen=True)
class Done:
    said: str = ""  # For the marker, if the screen will not show it.
    students: tuple[str, ...] = ()  # Whose marks were put back.


class Editor:
    """Works inside one writing transaction, which `now` was read in."""

    def __init__(self, folder: OutputFolder, store: Store, now: Snapshot, request: Request) -> None:
        self.folder, self.store, self.now, self.request = folder, store, now, request
        self.check = now.question(request.question)
        self.rubric, self.limit = now.rubric(self.check), now.roster.limits()[self.check.id]
        self.entered = now.stored.marks.get(self.check.id, {})

    def carry_out(self, edit: edits.MarkEdit | edits.RubricEdit | edits.Undo) -> Done:
        if isinstance(edit, edits.Undo):
            return self._undo()
        if isinstance(edit, edits.RubricEdit):
            self._edit_rubric(edit)
        else:
            self._edit_marks(edit)
        return Done()

    def _act(self, what: str, values: dict[str, StoredMark | Rubric | None]) -> None:
        if self.rubric and self.rubric != self.now.stored.rubrics.get(self.check.id):
            self.store.start_rubric(self.check.id, self.rubric)
        self.store.act(self.request.marker, self.request.window, self.check.id, what, values)

    def _edit_marks(self, edit: edits.MarkEdit) -> None:
        standings = [self._as_seen(student, work) for student, work in self.request.students.items()]
        if isinstance(edit, edits.AddComment) and standings:
            edit = edits.AddComment(self._checked(edit.comment, standings[0]))
        values: dict[str, StoredMark | Rubric | None] = {}
        moves, what = set(), ""
        for standing in standings:
            student = standing.student.id
            blank = StoredMark(standing.work)
            before = self.entered.get(student, blank)
            after, what = self._edited(self._for_this_work(before, edit, standing), edit, standing)
            if after != before:
                values[student] = None if after == blank else after
                moves.add((self._score(before, student), self._score(after, student)))
        if len(moves) == 1 and len(set(move := moves.pop())) == 2:
            what += f" ({move[0]} \N{RIGHTWARDS ARROW} {move[1]})"
        if values:
            self._act(what, values)

    def _as_seen(self, student: str, work: str) -> Standing:
        """The student's standing, if it and their mark are still what the marker had on the screen."""
        standing, last = self.now.standing(student), self.store.last_change(self.check.id, student)
        if not standing.work:
            raise FairmarkError("This work has not been read yet. Let `fairmark grade` finish.")
        if standing.work != work:
            raise FairmarkError("New work has arrived from this student. Look at it, and mark it again.")
        if last and last.id > self.request.seen and last.window != self.request.window:
            raise FairmarkError(f"{last.marker} has just changed this answer's mark. Look at theirs first.")
        return standing

    def _checked(self, comment: Comment, standing: Standing) -> Comment:
        if not 0 < len(text := comment.text.strip()) <= MAX_TEXT:
            raise FairmarkError(f"A comment needs some text, of at most {MAX_TEXT:,} characters.")
        if not comment.file or self.check.id == OVERRIDE:
            return Comment(text)
        return pinned(replace(comment, text=text), self._files(standing))

    def _for_this_work(self, entry: StoredMark, edit: edits.MarkEdit, standing: Standing) -> StoredMark:
        """A mark moves on to new work only by an edit that is about the mark."""
        if entry.work == standing.work or isinstance(edit, edits.Settle):
            return entry
        is_aside = isinstance(edit, edits.AddComment | edits.RemoveComment | edits.Release)
        sheet = self.now.sheet.students.get(standing.student.id)
        if is_aside and self._mark(entry) and not (sheet and sheet.confirmed == review_code(standing)):
            raise FairmarkError("The mark was given for earlier work. First keep it, change it or clear it.")
        comments = tuple(self._pinned_again(each, standing) for each in entry.comments)
        return replace(entry, work=standing.work, comments=comments)

    def _edited(self, entry: StoredMark, edit: edits.MarkEdit, standing: Standing) -> tuple[StoredMark, str]:
        """The entry after the edit, and the edit in words."""
        in_sheet = self._in_sheet(standing.student.id)
        match edit:
            case edits.Give(item, is_given):
                return self._give(entry, self._item(item), is_given)
            case edits.SetPoints(points, reason):
                return self._set_points(entry, points.strip(), reason.strip())
            case edits.Clear():
                if in_sheet and not self._mark(entry):
                    raise FairmarkError("This mark is in marks.csv. Clear it there, or give another here.")
                return _unmarked(entry), "Cleared the mark"
            case edits.Keep():
                if in_sheet and not self._mark(entry):
                    kept = None if in_sheet.points is None else float(in_sheet.points)
                    entry = replace(entry, points=kept, is_excused=kept is None)
                return entry, "Kept the mark for new work"
            case edits.Settle(use, seen):
                if str(in_sheet) != seen:
                    raise FairmarkError("marks.csv has changed again. Look at what it gives now.")
                if use == "app":
                    return replace(entry, overrules=seen), f"Chose the app's mark over {seen} in marks.csv"
                return _unmarked(entry), f"Chose {seen}, the mark in marks.csv"
            case edits.Release():
                return replace(entry, released=review_code(standing)), "Let held work's score stand"
            case edits.AddComment(comment):
                is_first = standing.student.id == next(iter(self.request.students))
                own = comment if is_first else self._pinned_again(comment, standing, keeps_quote=False)
                comments = tuple(dict.fromkeys((*entry.comments, own)))
                return replace(entry, comments=comments), f"Commented {_quoted(comment.text)}"
            case edits.RemoveComment(text, quote):
                same = [each for each in entry.comments if each.text == text]
                gone = ([each for each in same if each.quote == quote] or same)[:1]
                comments = tuple(each for each in entry.comments if each not in gone)
                return replace(entry, comments=comments), f"Removed the comment {_quoted(text)}"

    def _give(self, entry: StoredMark, item: RubricItem, is_given: bool) -> tuple[StoredMark, str]:
        if not is_given:
            return _without(entry, item.id), f"Took back {_quoted(item.text)}"
        others = [each for each in map(self._item, entry.items) if each != item]
        kept = (each.id for each in others if not (each.is_level and item.is_level))
        return replace(entry, items=(*kept, item.id), points=None), f"Gave {_quoted(item.text)}"

    def _set_points(self, entry: StoredMark, text: str, reason: str) -> tuple[StoredMark, str]:
        if not (reason or isinstance(self.check, ManualCheck)):
            raise FairmarkError("An override needs a reason, which the student will see.")
        because = f", because {_quoted(reason)}" if reason else ""
        if self.check.id == OVERRIDE and text.casefold() in ("ex", "excused"):
            return replace(entry, points=None, is_excused=True, reason=reason), f"Excused{because}"
        points = _points(text, 0, self.limit)
        if self.rubric and entry.items:
            adjustment = points - total_of(replace(entry, adjustment=0), self.rubric, self.limit)
            entry = replace(entry, adjustment=float(adjustment), reason=reason)
        else:
            entry = replace(entry, points=float(points), is_excused=False, reason=reason)
        return entry, f"Set the score{because}"

    def _edit_rubric(self, edit: edits.RubricEdit) -> None:
        if not self.rubric:
            raise FairmarkError("Only a manual check has a rubric.")
        rubric, items = self.rubric, {item.id: item for item in self.rubric.items}
        values: dict[str, StoredMark | Rubric | None] = {}
        match edit:
            case edits.SaveItem(name, text, typed):
                text, points = " ".join(text.split()), float(_points(typed.strip(), -self.limit, self.limit))
                if not text or len(items) >= MAX_ITEMS + (name in items):
                    raise FairmarkError(
                        f"An item needs some text, and a rubric has at most {MAX_ITEMS} items."
                    )
                old = items.get(name)
                items[name] = RubricItem(name, text, points, old is not None and old.is_level)
                what = f"Added the item {_described(items[name])}"
                if old:
                    what = (
                        f"Changed {_described(old)} to {_described(items[name])}, for {self._holders(name)}"
                    )
            case edits.RemoveItem(name):
                what = f"Removed the item {_described(self._item(name))} from {self._holders(name)}"
                del items[name]
                holders = {student: entry for student, entry in self.entered.items() if name in entry.items}
                values = {student: _without(entry, name) for student, entry in holders.items()}
            case edits.TurnRubric():
                if any(entry.items for entry in self.entered.values()):
                    raise FairmarkError("The rubric is in use, so the way that it counts is fixed.")
                shift = exact(self.limit if rubric.counts_down else -self.limit)
                for item in (each for each in rubric.items if each.is_level):
                    items[item.id] = replace(item, points=float(exact(item.points) + shift))
                rubric = replace(rubric, counts_down=not rubric.counts_down)
                what = (
                    f"Made the rubric count {'down from full marks' if rubric.counts_down else 'up from 0'}"
                )
        if (rubric := replace(rubric, items=tuple(items.values()))) != self.rubric:
            self._act(what, {RUBRIC: rubric} | values)

    def _undo(self) -> Done:
        action = self.store.last_to_undo(self.request.marker, self.check.id)
        if action is None:
            return Done("You have nothing to undo in this question.")
        if self.store.is_overtaken(action) or not self._is_sound(self.store.before(action)):
            self.store.keep(action)
            return Done(
                f"Not undone, as later changes rest on it: {action.what}. Undo again to go further back."
            )
        self.store.undo(action, self.request.marker, self.request.window)
        students = tuple(self.store.before(action))
        return Done(f"Undid: {action.what}", () if RUBRIC in students else students)

    def _is_sound(self, values: dict[str, StoredMark | Rubric | None]) -> bool:
        """Whether, with these values, every item that is given is in the rubric and means what it did."""
        rubric = values.get(RUBRIC, self.rubric)
        if not (isinstance(rubric, Rubric) and self.rubric):
            return True
        entries: Iterable[object] = {**self.entered, **values}.values()
        given = {item for entry in entries if isinstance(entry, StoredMark) for item in entry.items}
        is_turned = rubric.counts_down != self.rubric.counts_down
        return given <= {item.id for item in rubric.items} and not (given and is_turned)

    def _item(self, name: str) -> RubricItem:
        for item in self.rubric.items if self.rubric else ():
            if item.id == name:
                return item
        raise FairmarkError("That item has been removed from the rubric.")

    def _holders(self, item: str) -> str:
        return plural(sum(item in entry.items for entry in self.entered.values()), "student")

    def _mark(self, entry: StoredMark) -> Mark | None:
        return mark_of(entry, self.rubric, self.limit)

    def _in_sheet(self, student: str) -> Mark | None:
        marks = self.now.sheet.students.get(student)
        return marks.given.get(self.check.id) if marks else None

    def _score(self, entry: StoredMark, student: str) -> str:
        unmarked = "unmarked" if isinstance(self.check, ManualCheck) else "automatic"
        return str(self._mark(entry) or self._in_sheet(student) or unmarked)

    def _files(self, standing: Standing) -> dict[str, bytes]:
        copy = self.folder.work(standing.work)
        return copy.files if copy else {}

    def _pinned_again(self, comment: Comment, standing: Standing, keeps_quote: bool = True) -> Comment:
        found = pinned_again(comment, self._files(standing)) if comment.file else comment
        return found or (comment.unpinned() if keeps_quote else Comment(comment.text))


def _unmarked(entry: StoredMark) -> StoredMark:
    return StoredMark(entry.work, comments=entry.comments, released=entry.released)


def _without(entry: StoredMark, item: str) -> StoredMark:
    items = tuple(each for each in entry.items if each != item)
    return replace(entry, items=items, adjustment=entry.adjustment if items else 0)


def _points(text: str, least: float, most: float) -> Decimal:
    try:
        points = parse_number(text.replace("\N{MINUS SIGN}", "-"))
        if not least <= float(points) <= most:
            raise ValueError(f"is not between {number(least)} and {number(most)}")
    except ValueError as error:
        raise FairmarkError(f"{shorten(text, 40)!r} {error}.") from None
    return points + 0  # Never -0.


def _quoted(text: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{text}\N{RIGHT DOUBLE QUOTATION MARK}"


def _described(item: RubricItem) -> str:
    return f"{_quoted(item.text)} ({'+' * (item.points > 0)}{number(item.points)})"
