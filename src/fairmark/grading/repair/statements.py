"""Edits of whole statements: one dropped, added, moved, indented or put in another form."""

import ast
import builtins
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from difflib import get_close_matches
from itertools import islice, permutations

from fairmark.grading.repair.draft import EVIDENT, Draft, Edit, Kinds, Place, is_filler, last_line
from fairmark.grading.repair.expressions import IN_PLACE, Expressions, other_operators

_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "nltk": "import nltk",
    **{name: f"from collections import {name}" for name in ("Counter", "defaultdict")},
}
_JUMPS = ast.Return | ast.Break | ast.Continue


def plain_edits(draft: Draft, kinds: Kinds, ran: Set[int], outer: Mapping[str, ast.stmt]) -> Iterator[Edit]:
    """Every edit that could change a run of these lines. `outer` holds the module's own names."""
    statements = _Statements(draft, kinds, outer)
    yield from statements.undefined()
    yield from statements.additions()
    for place in draft.places:
        if draft.stands_alone(place.node):
            yield from statements.moves(place)
        if not ran.isdisjoint(place.head):
            yield from statements.forms(place)
            yield from statements.renamings(place)
            if draft.stands_alone(place.node):
                yield from statements.neighbours(place)
            for child in [] if is_filler(place.node) else _own_parts(place.node):
                yield from statements.expressions.within(child, place.node)


def _own_parts(node: ast.stmt) -> list[ast.AST]:
    hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
    return [child for child in ast.iter_child_nodes(node) if child not in hints]


def _always_returns(block: list[ast.stmt]) -> bool:
    match block:
        case [*_, ast.If(_, body, otherwise)]:
            return _always_returns(body) and _always_returns(otherwise)
    return bool(block) and isinstance(block[-1], ast.Return)


class _Statements:
    def __init__(self, draft: Draft, kinds: Kinds, outer: Mapping[str, ast.stmt]) -> None:
        self.draft, self.outer = draft, outer
        self.expressions = Expressions(draft, kinds)
        self.values = self.expressions.values

    def undefined(self) -> Iterator[Edit]:
        """For a name that nothing binds: another name wherever it stands, or an import."""
        draft, uses = self.draft, dict[str, list[ast.Name]]()
        read = {node.id for node in draft.names if isinstance(node.ctx, ast.Load)}
        for node in draft.names:
            if node.id not in draft.variables and node.id not in self.outer:
                uses.setdefault(node.id, []).append(node)
        targets = {place.node.target for place in draft.places if isinstance(place.node, ast.For)}
        called = {node.func for node in ast.walk(draft.node) if isinstance(node, ast.Call)}
        for name, nodes in uses.items():
            nodes.sort(key=draft.start)
            if hasattr(builtins, name):  # As in `for x in list`.
                for node in (node for node in nodes if node not in called):
                    yield from (draft.replace(2, node, other) for other in draft.variables)
                continue
            first, last = nodes[0], nodes[-1]
            span = draft.text[draft.start(first) : draft.stop(last)]
            size = len({node.lineno for node in nodes})
            for other in [
                *get_close_matches(name, sorted({*self.outer, "True", "False", "None"})),
                *self.values,
            ]:
                text = re.sub(rf"(?<![\w.]){name}\b", other, span)
                yield Edit(0.75 * size, draft.start(first), draft.stop(last), text, first.lineno, size)
            stored = (node for node in draft.names if isinstance(node.ctx, ast.Store))
            binders: list[ast.arg | ast.Name] = [*draft.node.args.args, *stored]
            for binder in binders:
                if draft.code(binder).partition(":")[0] not in read or binder in targets:
                    yield draft.replace(0.72, binder, name)
            known = _IMPORTS.get(name) or (name in sys.stdlib_module_names and f"import {name}")
            starts = [(0.4, known)] if known else []
            starts += [(2, f"{name} = {value}") for value in (*draft.parameters, "0", "[]")]
            for cost, statement in starts:
                yield draft.before(cost, draft.body[0], statement)._replace(line=first.lineno)

    def additions(self) -> Iterator[Edit]:
        """A line at the start or the end of the function."""
        draft, first, last = self.draft, self.draft.body[0], self.draft.body[-1]
        if not draft.stands_alone(first):
            return
        for name in self.expressions.sized:
            if name in draft.parameters:
                for value in dict.fromkeys(["0", "[]", "False", name, "{}", "''"]):
                    yield draft.before(4, first, f"if not {name}: return {value}")
                for value in (f"list({name})", f"sorted({name})", f"{name}[::-1]"):
                    yield draft.before(4.5, first, f"{name} = {value}")
        for use in draft.names:  # A global container keeps what earlier calls put in it.
            match self.outer.get(use.id):
                case ast.Assign(_, ast.Dict([]) | ast.List([]) | ast.Call() as start) if (
                    use.id not in draft.variables
                ):
                    cost = 3 if isinstance(start, ast.Call) else EVIDENT
                    yield draft.before(cost, first, f"{use.id} = {ast.unparse(start)}")._replace(
                        line=use.lineno
                    )
        for name in draft.variables[len(draft.parameters) :]:
            for value in ("0", "-1", "[]", "False"):
                yield draft.before(4.2, first, f"{name} = {value}")
        if not isinstance(last, ast.Return):
            yield from (draft.after(2.2, last, f"return {value}") for value in self.values)
        if isinstance(last, ast.FunctionDef):  # A helper that nothing calls.
            for given in islice(permutations([*draft.variables, "0"], len(last.args.args)), 60):
                yield draft.after(3, last, f"return {last.name}({', '.join(given)})")

    def forms(self, place: Place) -> Iterator[Edit]:
        """The statement, put another way."""
        draft, node = self.draft, place.node
        code, replace = draft.code(node), draft.replace
        match node:
            case ast.AugAssign(target, operator, value):
                for rank, other in enumerate([*other_operators(operator), ""]):
                    yield draft.replace_between(1 + rank / 10, target, value, f"{other}=")
                kind = self.expressions.kind
                cost = EVIDENT if kind(target) == {"list"} and kind(value) == {"number"} else 3
                yield replace(cost, node, f"{draft.code(target)}.append({draft.code(value)})")
            case ast.Assign([target], value):
                yield draft.replace_between(2, target, value, "+=")
                if place.loops:
                    yield replace(3, node, f"return {draft.code(value)}")
                if isinstance(value, ast.Call):
                    is_none = getattr(value.func, "attr", "") in IN_PLACE
                    yield replace(EVIDENT if is_none else 2, node, draft.code(value))
            case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
                yield draft.replace_between(1, left, right, "=")
            case ast.Expr(ast.Call(ast.Name("print"), [*_, value])):
                yield replace(EVIDENT if node is draft.body[-1] else 1, node, f"return {draft.code(value)}")
            case ast.Expr(ast.Attribute()):
                yield replace(EVIDENT, node, f"{code}()")
            case ast.Expr(value) if not is_filler(node):
                yield replace(2, node, f"return {code}")
                used = {part.id for part in ast.walk(value) if isinstance(part, ast.Name)}
                for name in (name for name in draft.variables if name in used):
                    yield from (replace(2, node, f"{name} {sign} {code}") for sign in ("=", "+="))
            case ast.Return(None) | ast.Break() | ast.Continue() | ast.Pass():
                yield from (replace(3.5, node, f"return {value}") for value in self.values)
            case ast.Return(ast.expr() as value) if place.loops and not isinstance(value, ast.Constant):
                yield replace(3.5, node, f"if {draft.code(value)}: return True")
            case ast.If() | ast.While():
                yield from self.keywords(place)
        if (
            isinstance(node, ast.For | ast.While)
            and len(place.head) == 1
            and draft.stands_alone(node.body[0])
        ):
            heads = [f"while {name}:" for name in self.expressions.holding(frozenset(["list"]))]
            heads += [
                f"for _ in range({name}):" for name in draft.parameters if name not in self.expressions.sized
            ]
            for head in heads:
                yield draft.replace_lines(3.5, node.lineno, node.lineno, [draft.indent(node) + head])
        if place.loops and isinstance(node, _JUMPS | ast.Pass):
            cost = 3 if isinstance(node, ast.Return) else 1
            yield from (replace(cost, node, jump) for jump in ("continue", "break"))

    def renamings(self, place: Place) -> Iterator[Edit]:
        """Another variable wherever one stands in a line, as `total = total + 1` for `count = count + 1`."""
        draft, line = self.draft, place.node.lineno
        uses = Counter(node.id for node in draft.names if node.lineno == line and node.id in draft.variables)
        for name in (name for name, times in uses.items() if times > 1):
            for other in self.expressions.alike(name):
                text = re.sub(rf"(?<![\w.]){name}\b", other, draft.lines[line - 1])
                yield Edit(2.5, *draft.span(line), text, line)

    def keywords(self, place: Place) -> Iterator[Edit]:
        draft, node = self.draft, place.node
        start = draft.start(node)
        word = re.split(r"\W", draft.text[start : start + 6])[0]
        for other in {"if": ("elif", "while"), "elif": ("if",), "while": ("if",)}[word]:
            yield Edit(3, start, start + len(word), other, node.lineno)
        if word == "elif":
            yield draft.replace_lines(3, node.lineno, node.lineno, [f"{draft.indent(node)}else:"])

    def neighbours(self, place: Place) -> Iterator[Edit]:
        """The statement dropped, or another added after it."""
        draft, (node, block, around) = self.draft, place
        if not is_filler(node):
            is_elif = draft.text.startswith("elif", draft.start(node))
            left = [f"{draft.indent(node)}pass"] * (len(block) == 1 and not is_elif)
            yield draft.replace_lines(3, node.lineno, last_line(node), left)
            if isinstance(node, ast.If) and node.orelse:  # Only its first branch.
                yield draft.replace_lines(3.5, node.lineno, last_line(node.body[-1]), [])
        if node is block[-1] and len(around) > 1 and not isinstance(node, _JUMPS | ast.If):
            if place.loops:
                yield draft.after(3, node, "break")
            for name in self.expressions.holding(frozenset(["number"])) if place.loops else ():
                yield from (draft.after(4.5, node, f"{name} {sign} 1") for sign in ("+=", "-="))
        if isinstance(node, ast.For | ast.While) and not node.orelse:
            breaks = any(isinstance(part, ast.Break) for part in ast.walk(node))
            if breaks or (len(around) > 1 and node is block[-1]):
                word = "else: return" if breaks else "return"
                yield from (draft.after(3.5, node, f"{word} {value}") for value in self.values)

    def moves(self, place: Place) -> Iterator[Edit]:
        """The statement at another depth, or changed round with the one before."""
        draft, (node, block, around) = self.draft, place
        first, last = node.lineno, last_line(node)
        if last - first > 1 or is_filler(node):
            return
        lines, indent = draft.lines[first - 1 : last], draft.indent(node)

        def shifted(other: ast.stmt) -> list[str]:
            return [draft.indent(other) + line.removeprefix(indent) for line in lines]

        for owner in around[1:] if node is block[-1] else ():
            cost = EVIDENT if isinstance(owner, ast.For | ast.While) and _always_returns(owner.body) else 2
            if last_line(owner) == last and len(block) > 1:
                yield draft.replace_lines(cost, first, last, shifted(owner))
            elif last_line(owner) == last and draft.lines[first - 2].strip() == "else:":
                # As the loop's own `else`, it runs after the loop.
                outdented = draft.replace_lines(cost, first - 1, first - 1, [f"{draft.indent(owner)}else:"])
                yield outdented._replace(line=first)
        at = block.index(node)
        if isinstance(node, ast.Assign) and first == last:
            yield from self.restarts(place)
        previous = block[at - 1] if at else None
        if previous and last_line(previous) == previous.lineno and first == last:
            between = draft.lines[previous.lineno : first - 1]
            swapped = [*lines, *between, draft.lines[previous.lineno - 1]]
            yield draft.replace_lines(4, previous.lineno, last, swapped)._replace(size=2)
        while inner := getattr(previous, "orelse", None) or getattr(previous, "body", None):
            previous = inner[-1]
            yield draft.replace_lines(2.5, first, last, shifted(previous))

    def restarts(self, place: Place) -> Iterator[Edit]:
        """A starting value set on each turn of the next loop, or only before the loop that it is in."""
        draft, (node, block, around) = self.draft, place
        loops = (each for each in block[block.index(node) :] if isinstance(each, ast.For | ast.While))
        if (loop := next(loops, None)) and draft.stands_alone(loop.body[0]):
            yield draft.before(3, loop.body[0], draft.code(node))._replace(line=node.lineno)
        if isinstance(outer := around[-1], ast.For | ast.While) and len(block) > 1:
            between = draft.lines[outer.lineno - 1 : node.lineno - 1]
            moved = [draft.indent(outer) + draft.code(node), *between]
            yield draft.replace_lines(3, outer.lineno, node.lineno, moved)._replace(line=node.lineno, size=2)
