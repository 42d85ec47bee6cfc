"""Gradescope: folders `submission_<id>`, and `submission_metadata.yml` to say whose they are."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from fairmark.core.errors import FairmarkError
from fairmark.platforms.tree import Node
from fairmark.platforms.work import Listing

METADATA = "submission_metadata.yml"
_KEY = re.compile(rb"""( *)['"]?(:\w+|submission_\d+)['"]?:\s""")


class _Person(msgspec.Struct, frozen=True, rename=lambda name: f":{name}"):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Record(msgspec.Struct, rename=lambda name: f":{name}"):
    submitters: list[_Person] = []
    created_at: object = ""


def recognise(nodes: list[Node]) -> int:
    return len(nodes) if any(node.name == METADATA for node in nodes) else 0


def place(nodes: list[Node], listing: Listing) -> None:
    by_name = {node.name: node for node in nodes}
    records = _read_records(by_name.pop(METADATA))
    for name, node in by_name.items():
        if name not in records or not records[name].submitters:
            listing.leave(node, f"{METADATA} does not say whose it is.")
    ids = _choose_ids({person for record in records.values() for person in record.submitters})
    # In order of submission, so that a student's last one stands.
    for name in sorted(records, key=lambda name: (str(records[name].created_at), name)):
        record = records[name]
        for person in dict.fromkeys(record.submitters):
            student = ids[person] or name
            for older in listing.work(student).parts.values():
                listing.leave(older, f"{student} is graded on a later submission.")
            work = listing.work(student)
            work.name, work.parts = person.name, {name: by_name[name]} if name in by_name else {}
            work.aliases = tuple(alias for alias in (person.sid, person.email) if alias not in ("", student))
            work.group = tuple(ids[other] for other in record.submitters if other != person)
            work.set_time(str(record.created_at))


def _choose_ids(people: set[_Person]) -> dict[_Person, str]:
    """The student number where it is there and nobody else has it, else the email address."""
    holders = defaultdict(set)
    for person in people:
        holders[person.sid].add(person.email or person.name)
    return {person: (len(holders[person.sid]) == 1 and person.sid) or person.email for person in people}


def _read_records(node: Node) -> dict[str, _Record]:
    import yaml

    class Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
        """Leaves every value as text, so that an id keeps its zeros."""

    Loader.add_constructor("!binary", lambda _, node: base64.b64decode(node.value).decode(errors="replace"))
    try:
        with node.open() as file:
            return msgspec.convert(yaml.load(b"".join(_brief(file)), Loader), dict[str, _Record])
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        problem = getattr(error, "problem", error)
        raise FairmarkError(f"{node.path} cannot be read: {problem}. Export it again.") from None


def _brief(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The lines less the results of every attempt, which can run to gigabytes, and stray document marks."""
    dropping = 0  # The indent of the key whose value is being dropped.
    for line in lines:
        if (key := _KEY.match(line)) and (not dropping or len(key[1]) <= dropping):
            dropping = len(key[1]) if key[2] in (b":results", b":history") else 0
        if not dropping and line.rstrip() not in (b"---", b"..."):
            yield line
