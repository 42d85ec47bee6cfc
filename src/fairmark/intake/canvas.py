"""Canvas: a flat zip of `<name>[_LATE]_<user id>_<attachment id>_<file>`."""

import re
from collections import defaultdict

from fairmark.intake.tree import Node
from fairmark.intake.work import Found, Work

_NAME = re.compile(
    r"(?:(?P<late_anon>(?i:late_))?(?P<anon>anon_[A-Za-z0-9]+)|(?P<name>.*?)(?P<late>(?i:_late))?_(?P<id>\d+))"
    r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<typed>text|link)\.html)"
)
# What Canvas puts before the extension when a student uses a name again.
_REPEAT = re.compile(r"(?<=.)-(\d{1,2}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.tar)?\.\w+$)")


def recognise(nodes: list[Node]) -> int:
    matches = [match for node in nodes if not node.is_dir and (match := _NAME.fullmatch(node.name))]
    # In `pat_2031_03_lab.py` and `sam_2031_03_lab.py` the numbers only look like ids.
    people = {(match["id"], match["name"]) for match in matches if match["id"]}
    return len(matches) if len({user for user, _ in people}) > 0.9 * len(people) or not people else 0


def place(nodes: list[Node], found: Found) -> None:
    matches = found.matching(_NAME, nodes)
    for match, node in sorted(matches, key=lambda pair: int(pair[0]["attachment"] or 0)):
        work = found.work(match["id"] or match["anon"], match["name"] or "")
        work.flagged_late |= bool(match["late"] or match["late_anon"])
        if match["typed"]:
            found.leave(node, "It is typed text or a link, which a person must read.")
            continue
        if older := work.parts.pop(match["file"], None):
            found.leave(older, "A later upload has the same name.")
        work.parts[match["file"]] = node
    for work in found.works.values():
        _restore_names(work, found)


def _restore_names(work: Work, found: Found) -> None:
    """Make `lab-1.py` into `lab.py` again. The parts are in order of upload."""
    repeats = defaultdict(list)
    for name in work.parts:
        repeats[_REPEAT.sub("", name)].append(name)
    for plain, names in repeats.items():
        if len(names) > 1 and plain not in found.expected:
            continue  # `part-1.txt` and `part-2.txt` are the student's own names.
        chosen = plain if plain in names else names[-1]
        if len(names) > 1:
            work.notes.append(f"Handed in {' and '.join(names)}; {chosen} was taken for {plain}.")
        if chosen.endswith((".py", ".ipynb")):
            work.parts[plain] = work.parts.pop(chosen)
        elif not chosen.lower().endswith(".zip"):
            work.parts[plain] = work.parts[chosen]  # Their code may open it by either name.
