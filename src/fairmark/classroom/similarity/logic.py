"""Describes what a program computes, by features that the usual rewritings do not change.

A feature is the hash of one operation with the two levels of operations that feed it. A variable stands for
the value last given to it, so its name does not matter, nor whether it is there at all. Operands have no
order, and a test is the same as its opposite.

Only integers and tuples of them go to `hash`, which therefore gives the same in every process.
"""

import ast
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

MAX_VARIABLES = 500  # Past this, copying them for every comprehension could be made to take minutes.


@lru_cache(maxsize=4096)
def label(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class Value(NamedTuple):
    operation: int
    near: int  # The operation with those of its operands.
    sequence: "Value | None" = None  # For a length, a range of indexes or an enumeration: of what.


def leaf(number: int) -> Value:
    return Value(number, number)


OWN, TEXT, PARAMETER, NOTHING, INDEX = (leaf(label(each)) for each in ("own", "text", "in", "None", "index"))
ZERO = leaf(0)
CONTAINERS = {label(name) for name in ("List", "Dict", "Set")}

_ITEM, _PAIR, _LEN, _INDEXES, _PAIRS = map(label, ("item", "pair", "len", "indexes", "pairs"))
_TEST = label("test")
_PURE_NAMES = "abs all any bool dict enumerate float int isinstance len list max min range repr round set"
_PURE = {label(name): name for name in f"{_PURE_NAMES} sorted str sum tuple type zip".split()}
_PURE_METHODS = {*dir(str), *dir(math), "get", "keys", "values", "items", "copy"} - {*dir(object)}
_COMPARISONS: dict[type, str] = {
    **dict.fromkeys((ast.Lt, ast.LtE, ast.Gt, ast.GtE), "Lt"),
    **dict.fromkeys((ast.Eq, ast.NotEq, ast.Is, ast.IsNot), "Eq"),
    **dict.fromkeys((ast.In, ast.NotIn), "In"),
}


class Placed(NamedTuple):
    node: ast.stmt
    offset: int  # Added to its line numbers, to give those in the whole listing.


class Step:
    """A simple statement, or the heading of a block."""

    __slots__ = ("home", "is_live", "logic", "node", "parent", "reads")

    def __init__(self, node: ast.stmt, home: Placed, parent: "Step | None") -> None:
        self.node, self.parent = node, parent
        self.home = home  # The function or top-level statement that it is written in.
        self.logic: list[int] = []
        self.reads: list[str] = []
        self.is_live = False


class Expressions:
    """Gives the values of expressions, and adds their features to the current step."""

    step: Step

    def __init__(self, known: dict[str, Value], modules: set[str], members: set[str]) -> None:
        self.known, self.modules, self.members = known, modules, members
        self.values: dict[str, Value] = {}
        self.writers: dict[str, list[Step]] = {}
        self.effects: list[Step] = []  # Steps that matter whether or not a variable is read.
        self.context = 0  # The innermost condition or loop.

    def act(self, what: str, *operands: Value) -> int:
        """Note something that is done, with the context that it is done in. Gives it as a context."""
        self.step.logic.append(hash((label(what), self.context, *(each.near for each in operands))))
        return hash((label(what), operands[0].operation))

    def combine(self, kind: str, operands: Sequence[Value], name: int = 0) -> Value:
        operation = near = far = label(kind) + name
        if not operands:
            return leaf(operation)
        for operand in operands:
            near += operand.operation
            far += operand.near
        self.step.logic.append(hash((operation, far)))
        return Value(operation, hash((operation, near)))

    def value(self, node: ast.AST | None) -> Value:
        match node:
            case ast.Name(name):
                self.step.reads.append(name)
                return self.values.get(name) or self.known.get(name, OWN)
            case ast.Constant(constant):
                return value_of(constant)
            case ast.Call():
                return self.call(node)
            case ast.Attribute(owner, name):
                return self.combine("Attribute", [self.value(owner)], self.member(name))
            case ast.Subscript(owner, key):
                return self.part(self.value(owner), self.value(key))
            case ast.BinOp(ast.Constant(str()), ast.Mod(), right):
                return self.combine("Format", list(map(self.value, getattr(right, "elts", [right]))))
            case ast.BinOp(left, operator, right):
                return self.combine(type(operator).__name__, [self.value(left), self.value(right)])
            case ast.Compare(ops=[comparison, *_]):
                return self.combine(_COMPARISONS[type(comparison)], self.operands(node))
            case ast.IfExp(test, yes, no):
                self.test(test)
                return max(self.value(yes), self.value(no), key=lambda value: value.near)
            case ast.BoolOp(values=tests):  # Each is a test, as if they were nested.
                for test in tests:
                    self.test(test)
                return OWN
            case ast.UnaryOp(ast.Not(), test):
                return self.value(test)
            case ast.JoinedStr(parts):
                fields = [self.value(part.value) for part in parts if isinstance(part, ast.FormattedValue)]
                return self.combine("Format", fields) if fields else TEXT
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                return self.comprehension(node)
            case ast.Lambda(arguments, body):
                with self.inner_scope():
                    self.take_parameters(arguments)
                    return self.combine("Lambda", [self.value(body)])
            case ast.NamedExpr(target, inner):
                self.bind(target, value := self.value(inner))
                return value
            case ast.Yield() | ast.YieldFrom() | ast.Await():
                self.effects.append(self.step)
            case None:
                return NOTHING
        kind = "List" if isinstance(node, ast.Tuple) else type(node).__name__
        return self.combine(kind, self.operands(node))

    def test(self, node: ast.expr) -> int:
        """Note that something is tested. Gives the context of the branches."""
        if (value := self.value(node)) != OWN:
            self.step.logic.append(hash((_TEST, value.near)))
        return _TEST

    def part(self, whole: Value, key: Value) -> Value:
        if key == INDEX:
            return item_of(whole)
        if whole.operation == _PAIR and whole.sequence:
            return INDEX if key == ZERO else item_of(whole.sequence)
        return self.combine("Subscript", [whole, key])

    def operands(self, node: ast.AST) -> list[Value]:
        return [self.value(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]

    def call(self, node: ast.Call) -> Value:
        operands = list(map(self.value, [*node.args, *(keyword.value for keyword in node.keywords)]))
        match node.func:
            case ast.Attribute(ast.Constant(str()), "format"):
                return self.combine("Format", operands)
            case ast.Attribute(owner, attribute):
                name = self.member(attribute)
                is_module = isinstance(owner, ast.Name) and owner.id in self.modules  # `math.log` is `log`.
                operands += [] if is_module else [self.value(owner)]
                if attribute not in _PURE_METHODS:
                    self.change(owner)
            case ast.Name(function):
                name = self.value(node.func).operation
                if name in _PURE:
                    return self.builtin(_PURE[name], operands)
                self.effects.append(self.step)
                if (value := self.follow(function, operands)) is not None:
                    return value
            case other:
                name = OWN.operation
                operands.append(self.value(other))
                self.effects.append(self.step)
        return self.combine("Call", operands, name)

    def builtin(self, name: str, operands: list[Value]) -> Value:
        """Every way to go through a sequence by position comes to going through the sequence."""
        if name == "range" and len(operands) == 2 and operands[0] == ZERO:
            del operands[0]
        match name, operands:
            case (("list" | "tuple" | "dict" | "set"), []):
                return leaf(label("List" if name == "tuple" else name.title()))
            case (("list" | "bool"), [whole]):
                return whole
            case "len", [whole]:
                return _about(_LEN, whole)
            case "enumerate", [whole]:
                return _about(_PAIRS, whole)
            case "range", [length] if length.operation == _LEN and length.sequence:
                return _about(_INDEXES, length.sequence)
        return self.combine("Call", operands, label(name))

    def follow(self, function: str, arguments: list[Value]) -> Value | None:
        """The value of a call of the program's own function, if it is read as a part of its caller."""
        return None

    def enter_loop(self, target: ast.expr, whole: Value) -> None:
        item = item_of(whole)
        for _ in range(3):  # As in `enumerate(range(len(xs)))`.
            whole = (whole.operation in (_INDEXES, _PAIRS) and whole.sequence) or whole
        self.context = self.act("loop", whole)
        self.bind(target, item, is_new=True)

    def comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp) -> Value:
        """It has the features of the loop that fills the same container."""
        with self.inner_scope():
            for clause in node.generators:
                self.enter_loop(clause.target, self.value(clause.iter))
                for test in clause.ifs:
                    self.context = self.test(test)
            if isinstance(node, ast.DictComp):
                made = leaf(label("Dict"))
                self.act(
                    "set", self.combine("Subscript", [made, self.value(node.key)]), self.value(node.value)
                )
            else:
                kind, method = ("Set", "add") if isinstance(node, ast.SetComp) else ("List", "append")
                made = leaf(label(kind))
                self.act("do", self.combine("Call", [self.value(node.elt), made], label(method)))
        return made

    @contextmanager
    def inner_scope(self) -> Iterator[None]:
        values, context = self.values, self.context
        self.values = dict(values) if len(values) < MAX_VARIABLES else {}
        yield
        self.values, self.context = values, context

    def take_parameters(self, arguments: ast.arguments, given: Sequence[Value] = ()) -> None:
        every = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs)
        for number, each in enumerate(filter(None, (*every, arguments.kwarg))):
            self.values[each.arg] = given[number] if number < len(given) else PARAMETER
            self.writers.setdefault(each.arg, [])

    def bind(self, target: ast.expr, value: Value, is_new: bool = False) -> None:
        if isinstance(target, ast.Name):
            if (
                target.id in self.values
                and not is_new
                and value.operation not in (_ITEM, _PAIR, INDEX.operation)
            ):
                self.act("update", value)
            self.values[target.id] = value
            self.writers.setdefault(target.id, []).append(self.step)
        elif isinstance(target, ast.Tuple | ast.List):
            for number, part in enumerate(target.elts):
                self.bind(part, self.part(value, leaf(number)), is_new)
        else:
            self.act("set", self.value(target), value)
            self.change(getattr(target, "value", target))

    def change(self, node: ast.expr) -> None:
        """Changing a container that was made here matters only if the container is used."""
        if isinstance(node, ast.Name) and self.values.get(node.id, OWN).operation in CONTAINERS:
            self.writers.setdefault(node.id, []).append(self.step)
        else:
            self.effects.append(self.step)

    def member(self, name: str) -> int:
        if name in self.members:
            self.step.reads.append(name)  # It may be set in the body of its class.
            return OWN.operation
        return label(name)


def value_of(constant: object) -> Value:
    if isinstance(constant, str):  # A message is easily reworded.
        return TEXT
    return leaf(hash(constant) if type(constant) in (int, float) else label(repr(constant)[:200]))


def _about(operation: int, whole: Value) -> Value:
    return Value(operation, hash((operation, whole.operation)), whole)


def item_of(whole: Value) -> Value:
    if whole.operation == _INDEXES:
        return INDEX
    if whole.operation == _PAIRS and whole.sequence:
        return _about(_PAIR, whole.sequence)
    return Value(_ITEM, hash((_ITEM, whole.operation)))
