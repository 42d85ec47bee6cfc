"""Picks, of the notebooks that were handed in, the one that is the work."""

from collections.abc import Mapping, Sequence

from fairmark.core.names import folded
from fairmark.submission.cells.cell import Cell, read_cells, why_unreadable
from fairmark.submission.cells.work import Work
from fairmark.submission.kinds import is_code
from fairmark.submission.locate import Absence, Found
from fairmark.submission.source import is_notebook
from fairmark.submission.starter import Starter

MAX_NOTEBOOKS = 30
MAX_CELLS = 3000


def locate_notebooks(
    found: Found, files: Mapping[str, bytes], starters: Sequence[Starter]
) -> dict[str, Work]:
    """The work for each starter that is a notebook. What there is to say of it is added to `found`."""
    wanted, chosen = [starter for starter in starters if starter.cells], {}
    if not wanted:
        return {}
    notebooks, unread = _read(files, wanted)
    candidates: dict[str, list[Work]] = {starter.file: [] for starter in wanted}
    for path, cells in notebooks.items():
        readings = {starter.file: Work(path, cells, starter.cells) for starter in wanted}
        file = max(readings, key=lambda file: (readings[file].likeness, _is_named(path, file)))
        candidates[file].append(readings[file])
    for file, works in candidates.items():
        rivals = [work for work in works if _is_named(work.path, file) or _is_copy(work)] or works
        if not rivals:
            known = {starter.file for starter in starters} | {"check.py", *notebooks, *unread}
            others = (
                path for path in files if is_code(path) or path.endswith(".html") or _is_named(path, file)
            )
            exports = [path for path in others if path not in known][:3]
            found.doubts += [f"{path} is no notebook, as {file} must be." for path in exports]
            found.homes[file] = Absence("missing", f"{file} was not found.")
        elif (work := _choose(found, file, rivals)).source.error:
            found.doubts.append(work.source.error)
            found.homes[file] = Absence("raised", work.source.error)
        else:
            chosen[file], found.homes[file] = work, work.source
            found.notes += work.notes
        is_done = file in chosen and chosen[file].additions
        found.doubts += [why for path, why in unread.items() if not is_done or _is_named(path, file)]
        if not is_done:
            found.lacking[file] = [file]
    found.doubts = list(dict.fromkeys(found.doubts))
    return chosen


def _read(
    files: Mapping[str, bytes], starters: Sequence[Starter]
) -> tuple[dict[str, list[Cell]], dict[str, str]]:
    """The notebooks' cells, and why the others could not be read."""
    paths = [path for path in files if is_code(path) and is_notebook(path, files[path])]
    paths.sort(key=lambda path: (not any(_is_named(path, each.file) for each in starters), path))
    notebooks = {}
    unread = dict.fromkeys(paths[MAX_NOTEBOOKS:], f"There are more than {MAX_NOTEBOOKS} notebooks.")
    for path in paths[:MAX_NOTEBOOKS]:
        try:
            cells = read_cells(files[path])
        except Exception as error:  # nbformat raises many kinds.
            unread[path] = f"Python cannot read {path}: {why_unreadable(error)}. It is not a valid notebook."
            continue
        if len(cells) > MAX_CELLS:
            unread[path] = f"{path} has more than {MAX_CELLS:,} cells."
        else:
            notebooks[path] = cells
    return notebooks, unread


def _choose(found: Found, file: str, works: list[Work]) -> Work:
    """The notebook that has gone furthest. If another has answers that it lacks, a person decides."""

    def rank(work: Work) -> tuple[object, ...]:
        is_exact = work.path.rpartition("/")[2] == file
        return len(work.answered), bool(work.additions), is_exact, -work.path.count("/")

    best, *others = sorted(works, key=rank, reverse=True)
    if best.path.rpartition("/")[2] != file:
        found.notes.append(f"{best.path} was graded in place of {file}.")
    for other in others:
        is_outdone = other.answered < best.answered or rank(other)[2:] < rank(best)[2:]
        if not ({*other.additions} <= {*best.additions} or (other.answered <= best.answered and is_outdone)):
            found.doubts.append(f"{file} is answered differently in {best.path} and in {other.path}.")
    return best


def _is_named(path: str, file: str) -> bool:
    return folded(path.rpartition("/")[2].partition(".")[0]) == folded(file.partition(".")[0])


def _is_copy(work: Work) -> bool:
    return 4 * work.likeness >= len(work.starter)
