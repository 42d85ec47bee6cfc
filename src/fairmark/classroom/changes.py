"""Whose automatic score a rerun moved, and why."""

from datetime import datetime

from fairmark.classroom.folder import OutputFolder
from fairmark.core.files import write_atomically
from fairmark.core.result import Result
from fairmark.gradebook.roster import Roster
from fairmark.gradebook.summary import LOG, Move

NOUNS = {"engine": "fairmark", "libraries": "the libraries' versions"}


def find_moves(folder: OutputFolder, roster: Roster) -> list[Move]:
    standings = {each.student.stem: each for each in roster.standings}
    moves = []
    for stem, old in folder.previous_results():
        before = None if old.has_grader_error else old.score
        if (standing := standings.get(stem)) and standing.score != before:
            moves.append(Move(standing.student, before, standing.score, _why(old, folder.result(stem))))
    return moves


def log_moves(folder: OutputFolder, moves: list[Move]) -> None:
    """Add to the lasting record. Only then may the old results go."""
    if moves:
        path, now = folder.path / LOG, f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}"
        earlier = path.read_bytes() if path.exists() else b""
        write_atomically(path, earlier + "".join(f"{now}  {move}\n" for move in moves).encode())
    folder.forget_previous()


def differences(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """What differs between two provenances, in words."""
    return [NOUNS.get(key, f"the {key}") for key in old | new if old.get(key) != new.get(key)]


def _why(old: Result, new: Result | None) -> str:
    if new is None:
        return "The work can no longer be graded."
    changed = differences(old.provenance, new.provenance)
    cause = f"Changed: {', '.join(changed)}."
    if not changed:
        cause = "The grader failed last time." if old.has_grader_error else "It was graded again."
    before, after = ({check.id: check.score for check in result.checks} for result in (old, new))
    targets = dict.fromkeys(
        check.target for check in (*new.checks, *old.checks) if before.get(check.id) != after.get(check.id)
    )
    return f"{cause} Moved: {', '.join(targets)}." if targets else cause
