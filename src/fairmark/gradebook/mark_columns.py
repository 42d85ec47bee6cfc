"""What each column of `marks.csv` means, however its heading has been retyped."""

import difflib
import re
from dataclasses import dataclass, field

from fairmark.core.errors import FairmarkError
from fairmark.core.text import number, shorten
from fairmark.gradebook.roster import OVERRIDE, Check, Roster
from fairmark.platforms.sheet import Sheet, as_text, label, words

ADJUSTMENTS = (OVERRIDE, "extension", "comment")
CONFIRMED = "confirmed"
CONFIRMED_HEADING = "Delete the ? to let the grade stand [confirmed]"

# Words that leave a heading's meaning as it is: "Override grade", "Extension (days)".
_FILLER = {"grade", "score", "mark", "marks", "points", "pts", "final", "total", "day", "days", "date", "in"}
_OWN_ADVICE = "If it is your own, start its heading with #."


@dataclass
class Columns:
    places: dict[str, int] = field(default_factory=dict)  # By the column's name, or its check's id.
    notices: list[str] = field(default_factory=list)


def heading_of(check: Check) -> str:
    points = f"{'extra; ' if check.extra else ''}out of {number(check.points)}"
    return as_text(f"{' '.join(check.title.split()).rstrip('.')} ({points}) [{check.id}]")


def find_columns(sheet: Sheet, roster: Roster) -> Columns:
    """Raises if a column that holds marks may be meant to count, and it is not clear for what."""
    checks, columns = [*roster.manual, *roster.automatic], Columns()
    ours = ("student", "name", *ADJUSTMENTS, CONFIRMED, *(check.id for check in checks))
    retyped: dict[int, list[str]] = {}
    for index, heading in enumerate(map(label, sheet.header.cells)):
        keys = [key for key in ours if heading == label(key) or heading.endswith(f"[{label(key)}]")]
        if heading.startswith("#") and not keys:
            continue
        if len(keys) != 1:
            retyped[index] = keys or _meanings(heading, checks)
        elif columns.places.setdefault(keys[0], index) != index and keys != ["name"]:
            raise FairmarkError(f"There are two columns for {keys[0]}. Keep one.")
    others = {
        index: keys
        for index, keys in retyped.items()
        if len(keys) != 1 or columns.places.setdefault(keys[0], index) != index
    }
    for index, keys in others.items():
        if cells := [row[index] for row in sheet.rows if row[index] and row.cells != sheet.header.cells]:
            heading = sheet.header[index]
            name = f"column {shorten(heading, 100)!r}" if heading else f"unnamed column {index + 1}"
            if any(re.search(r"(?i)^[+-]?[.,]?\d|^ex(cused)?$|\b20\d\d\b", cell) for cell in cells):
                _refuse_doubt(name, heading, keys, columns)
            columns.notices.append(f"The {name} is not used. {_OWN_ADVICE}")
    for check in roster.automatic:
        if check.id in columns.places:
            heading = sheet.header[columns.places[check.id]]
            columns.notices.append(f"Marks under {heading!r} replace the automatic score of {check.id}.")
    return columns


def _meanings(heading: str, checks: list[Check]) -> list[str]:
    """The columns of ours that a heading may stand for."""
    telling = [word.removesuffix("s") for word in words(heading) if word not in _FILLER]
    if len(telling) == 1 and telling[0] in ADJUSTMENTS:
        return telling
    bare = words(re.sub(r"(\((extra; )?out of [\d.,]+\))?\s*(\[.*::.*\])?$", "", heading))
    named = [
        check.id
        for check in checks
        if words(heading) in (words(heading_of(check)), words(check.id))
        or (bare and bare in (words(check.title), words(check.id.rpartition("::")[2])))
    ]
    # A function may well be called `score`, and a column of that name is not about it.
    return named or [check.id for check in checks if telling and bare and bare == words(check.target)]


def _refuse_doubt(name: str, heading: str, keys: list[str], columns: Columns) -> None:
    """Raise if a column of numbers that we do not read may be one of ours."""
    if len(keys) > 1:
        choices = " or ".join(f"[{key}]" for key in keys)
        raise FairmarkError(f"The {name} fits several checks. End its heading with {choices}. {_OWN_ADVICE}")
    if keys and keys != ["comment"]:
        raise FairmarkError(f"There are two columns for {keys[0]}, one the {name}. Keep one. {_OWN_ADVICE}")
    deciding = (OVERRIDE, "extension")
    if close := [key for key in deciding if difflib.get_close_matches(key, words(heading), cutoff=0.8)]:
        raise FairmarkError(f"If the {name} means {close[0]!r}, spell it so. {_OWN_ADVICE}")
    if lacking := [repr(key) for key in deciding if key not in columns.places]:
        raise FairmarkError(
            f"No column is headed {' or '.join(lacking)}. If the {name} is that, head it so. {_OWN_ADVICE}"
        )
