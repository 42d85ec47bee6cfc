"""No platform: a folder, a cloned repository, an archive or one file for each student, named by their id."""

import re

from fairmark.core.errors import FairmarkError
from fairmark.platforms.tree import Node
from fairmark.platforms.work import Listing, may_be_work, names_in, shared_start

# What students hand in by mistake for their code. Such a student is in the class all the same.
_DOCUMENT = re.compile(r"(?i)[^.~].*\.(docx?|odt|rtf|pages|pdf|html?|(py|ipynb)\.\w+)")


def place(nodes: list[Node], listing: Listing) -> None:
    folders = {node.name: node for node in nodes if node.is_dir and may_be_work(node)}
    own = [node.name for node in nodes if node.name in listing.expected]
    if own and not any(names_in(folder).intersection(listing.expected) for folder in folders.values()):
        raise FairmarkError(
            f"This is one submission, not a class: it holds {own[0]}. "
            "Use `fairmark check`, or name the folder that holds a folder for each student."
        )
    # `pat.pdf` goes with `pat.py`.
    files = [node for node in nodes if not node.is_dir]
    singles = {_stem(node) for node in files if may_be_work(node)}
    if len(singles) >= len(folders):  # Among students' folders, a lone `rubric.pdf` is nobody's work.
        singles |= {_stem(node) for node in files if _DOCUMENT.fullmatch(node.name)}
    for node in nodes:
        student = node.name if node.is_dir else _stem(node)
        if node.name.startswith(".") or node.name == "__pycache__":
            listing.leave(node, "It is hidden, or made by a tool.")
        elif node.name in own:
            listing.leave(node, "Its name does not say whose it is.")
        elif not node.is_dir and student in folders:
            listing.leave(node, f"The folder {student} was graded in its place.")
        elif node.is_dir or student in singles:
            listing.work(student).parts[node.name] = node
        else:
            listing.leave(node, "It is not a folder, an archive, a Python file or a notebook.")
    clones = [name for name, folder in folders.items() if ".git" in names_in(folder)]
    prefix = shared_start(clones, "-")
    if prefix and len(clones) > 1:  # They are named `<assignment>-<login>`.
        for name in clones:
            listing.work(name).aliases = (name.removeprefix(prefix),)


def _stem(node: Node) -> str:
    return re.sub(r"(?i)(\.(tar|py|ipynb))?\.\w+$", "", node.name)
