"""Names the files that may hold work that was not found, so that a person looks before it becomes a zero."""

import re
from collections.abc import Collection, Iterator, Mapping

from fairmark.core.names import folded
from fairmark.submission.kinds import may_hold_code

_TEXT = ("", "txt", "md", "rmd", "qmd", "html", "htm", "rtf", "tex", "json")
_DATA = (
    "csv",
    "tsv",
    "out",
    "log",
    "cfg",
    "ini",
    "toml",
    "yml",
    "yaml",
    "pickle",
    "pkl",
    "npy",
    "npz",
    "mat",
)
MAX_NAMED = 10


def other_formats(
    files: Mapping[str, bytes], lacking: Mapping[str, Collection[str]], any_work: bool
) -> list[str]:
    """`lacking` has, for each starter file, the names that were not found finished."""
    found = _suspects(files, lacking, any_work)
    return [f"{path} is not a Python file or a notebook, so no code in it was graded." for path in found][
        :MAX_NAMED
    ]


def _suspects(
    files: Mapping[str, bytes], lacking: Mapping[str, Collection[str]], any_work: bool
) -> Iterator[str]:
    names = "|".join(name for names in lacking.values() for name in names)
    definition = re.compile(
        rf"(?:def|class)(?:</\w+>|<span[^<>]{{0,80}}>|&nbsp;|\s){{1,9}}(?:{names})\b".encode()
    )
    stems = {folded(file.rpartition("/")[2].partition(".")[0]) for file in lacking}
    for path, data in files.items():
        name = path.rpartition("/")[2]
        ending = name.rpartition(".")[2].lower() if "." in name else ""
        if may_hold_code(path) or ending in _DATA:
            continue
        if ending in _TEXT and b"\0" not in data[:1000]:
            if definition.search(data):
                yield path
        # Beside code, a document or a picture is most likely the essay or a plot, unless its name says not.
        elif not any_work or folded(name.partition(".")[0]) in stems or re.search(r"\.py\b", name.lower()):
            yield path
