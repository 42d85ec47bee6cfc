"""Makes one program with two mistakes out of two samples that have one each.

The samples differ in a few places. If taking some of those places from one, and the rest from the other,
gives a correct program, then the opposite choice has both mistakes.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count, product
from typing import Any

from fairmark.submission.files import Submission

MAX_DIFFERENCES = 4  # Each one doubles the programs to try.


def with_both(
    one: Submission, other: Submission, solution: Submission, is_correct: Callable[[Submission], bool]
) -> Submission | None:
    """None if the samples are written too differently, or have their mistakes in the same place."""
    if one.files.keys() != other.files.keys():
        return None
    crossing = _Crossing(one, other, solution)
    if crossing.differences > MAX_DIFFERENCES:
        return None
    mixtures = [each for each in product((False, True), repeat=crossing.differences) if len(set(each)) == 2]
    children = {choices: crossing.child(choices) for choices in mixtures}
    # Shortest first: a line that the correct program can do without may be part of a mistake.
    for choices in sorted(mixtures, key=lambda each: sum(map(len, children[each].files.values()))):
        if is_correct(children[choices]):
            return children[tuple(not choice for choice in choices)]
    return None


class _Crossing:
    def __init__(self, one: Submission, other: Submission, solution: Submission) -> None:
        self.files = one.files
        names = [name for name in one.files if name.endswith(".py") and one.files[name] != other.files[name]]
        self.trees = {name: (ast.parse(one.files[name]), ast.parse(other.files[name])) for name in names}
        originals = (ast.walk(ast.parse(solution.files.get(name, b""))) for name in names)
        self.untouched = {ast.dump(n) for nodes in originals for n in nodes if isinstance(n, ast.FunctionDef)}
        asked = count()
        self._mixed_files(map(bool, asked))
        self.differences = next(asked)

    def child(self, choices: Sequence[bool]) -> Submission:
        """For each difference, True takes the second sample's side."""
        trees = self._mixed_files(iter(choices))
        texts = {name: ast.unparse(ast.fix_missing_locations(tree)) for name, tree in trees.items()}
        return Submission(self.files | {name: text.encode() for name, text in texts.items()})

    def _mixed_files(self, choices: Iterator[bool]) -> dict[str, ast.Module]:
        mixed = {}
        for name, (one, other) in self.trees.items():
            # What only one sample adds at the top level, such as an import, does no harm to the other.
            ours, theirs = ({_identity(node): node for node in tree.body} for tree in (one, other))
            added = [node for key, node in theirs.items() if key not in ours]
            body = [self._mixed(node, theirs.get(key, node), choices) for key, node in ours.items()]
            imports = [node for node in added if isinstance(node, ast.Import | ast.ImportFrom)]
            mixed[name] = ast.Module([*imports, *body, *(n for n in added if n not in imports)], [])
        return mixed

    def _mixed(self, one: Any, other: Any, choices: Iterator[bool]) -> Any:
        if _dump(one) == _dump(other):
            return one
        if isinstance(one, list):
            return self._mixed_lists(one, other, choices)
        is_alike = isinstance(one, ast.AST) and type(one) is type(other)
        if not is_alike or {_dump(one), _dump(other)} & self.untouched or _is_rewritten(one, other):
            return other if next(choices) else one
        parts = {
            name: self._mixed(part, getattr(other, name), choices) for name, part in ast.iter_fields(one)
        }
        return type(one)(**parts)

    def _mixed_lists(self, one: list[Any], other: list[Any], choices: Iterator[bool]) -> list[Any]:
        mixed = []
        matcher = SequenceMatcher(None, list(map(_dump, one)), list(map(_dump, other)), autojunk=False)
        for _, start, stop, other_start, other_stop in matcher.get_opcodes():
            ours, theirs = one[start:stop], other[other_start:other_stop]
            # Pair like with like from both ends. What is left in the middle is one difference.
            head, tail = [], list[Any]()
            while ours and theirs and (type(ours[0]) is type(theirs[0]) or len(ours) == len(theirs)):
                head.append(self._mixed(ours.pop(0), theirs.pop(0), choices))
            while ours and theirs and (type(ours[-1]) is type(theirs[-1]) or _returns(ours[-1], theirs[-1])):
                tail.insert(0, self._mixed(ours.pop(), theirs.pop(), choices))
            takes_theirs = next(choices) if ours or theirs else False
            mixed += [*head, *(theirs if takes_theirs else ours), *tail]
        return mixed


def _returns(*nodes: object) -> bool:
    return any(isinstance(node, ast.Return) for node in nodes)


def _is_rewritten(one: ast.AST, other: ast.AST) -> bool:
    """Whether two expressions are better taken whole than a part at a time."""
    if not isinstance(one, ast.expr):
        return False
    same = [_dump(part) == _dump(getattr(other, name)) for name, part in ast.iter_fields(one)]
    return isinstance(one, ast.Call | ast.BinOp | ast.Attribute | ast.Subscript) and same.count(False) > 1


def _identity(node: ast.stmt) -> str:
    return node.name if isinstance(node, ast.FunctionDef | ast.ClassDef) else ast.dump(node)


def _dump(value: object) -> str:
    if isinstance(value, list):
        return repr(list(map(_dump, value)))
    return ast.dump(value) if isinstance(value, ast.AST) else repr(value)
