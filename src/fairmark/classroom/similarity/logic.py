"""Describes what a program computes, by features that the usual rewritings do not change.

A feature is the hash of one operation with those that feed it. A variable stands for the value last given to
it, so its name does not matter, nor whether it is there at all. Each operation gives two features:

- its outline reaches two levels down and ignores order. Most of these outlast a rewriting of any kind.
- its logic reaches back to the parameters, and keeps order where order matters. It tells programs apart.

Only integers and tuples of them go to `hash`, which therefore gives the same in every process.
"""

import ast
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
    logic: int
    sequence: "Value | None" = None  # For a length, an index, a range of indexes or an enumeration: of what.
    is_negated: bool = False


def leaf(number: int) -> Value:
    return Value(number, number, number)


OWN, TEXT, PARAMETER, NOTHING, ZERO = *(leaf(label(each)) for each in ("own", "text", "in", "None")), leaf(0)
EMPTY_LIST = leaf(label("List"))
CONTAINERS = {label(name) for name in ("List", "Dict", "Set")}

_ITEM, _PAIR, _LEN, _INDEXES, _PAIRS = map(label, ("item", "pair", "len", "indexes", "pairs"))
_PURE = {"abs", "bool", "dict", "float", "int", "len", "list", "max", "min", "range", "set", "sorted", "str"}
_PURE |= {"sum", "tuple", "enumerate", "zip", "round", "isinstance", "type", "repr", "any", "all"}
_UNORDERED = {"Add", "Mult", "BitAnd", "BitOr", "Eq", "And", "Set"}
# Each comparison as a plainer one: whether its sides change places, and whether it is true when that one is.
_COMPARISONS: dict[type, tuple[str, bool, bool]] = {
    ast.Lt: ("Lt", False, True),
    ast.Gt: ("Lt", True, True),
    ast.LtE: ("Lt", True, False),
    ast.GtE: ("Lt", False, False),
    ast.In: ("In", False, True),
    ast.NotIn: ("In", False, False),
    **dict.fromkeys((ast.Eq, ast.Is), ("Eq", False, True)),
    **dict.fromkeys((ast.NotEq, ast.IsNot), ("Eq", False, False)),
}


class Placed(NamedTuple):
    node: ast.stmt
    offset: int  # Added to its line numbers, to give those in the whole listing.


class Step:
    """A simple statement, or the heading of a block."""

    __slots__ = ("home", "is_live", "logic", "node", "outline", "parent", "reads")

    def __init__(self, node: ast.stmt, home: Placed, parent: "Step | None") -> None:
        self.node, self.parent = node, parent
        self.home = home  # The function or top-level statement that it is written in.
        self.outline: list[int] = []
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
        self.context = ZERO  # The innermost condition or loop.

    def act(self, what: str, *operands: Value) -> Value:
        """Note something that is done, with the condition or loop that it is done in."""
        near = hash((label(what), *(each.near for each in operands)))
        logic = hash((label(what), *(each.logic for each in operands)))
        self.step.outline.append(hash((near, self.context.operation)))
        self.step.logic.append(hash((logic, self.context.logic)))
        return Value(hash((label(what), operands[0].operation)), near, logic)

    def combine(self, kind: str, operands: Sequence[Value], name: int = 0) -> Value:
        operation = near = far = label(kind) + name
        if not operands:
            return leaf(operation)
        for operand in operands:
            near += operand.operation
            far += operand.near
        parts = [operand.logic for operand in operands]
        logic = hash((operation, *(sorted(parts) if kind in _UNORDERED else parts)))
        self.step.outline.append(hash((operation, far)))
        self.step.logic.append(logic)
        return Value(operation, hash((operation, near)), logic)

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
            case ast.Compare(ops=[_]) | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return signed(*self.condition(node))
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

    def part(self, whole: Value, key: Value) -> Value:
        if key.operation == _ITEM and key.sequence and key.sequence.logic == whole.logic:
            return item_of(whole)
        if whole.operation == _PAIR and whole.sequence:
            return index_into(whole.sequence) if key == ZERO else item_of(whole.sequence)
        return self.combine("Subscript", [whole, key])

    def operands(self, node: ast.AST) -> list[Value]:
        return [self.value(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]

    def condition(self, node: ast.expr) -> tuple[Value, bool]:
        """A test in its plainest form, and whether the test is true when that form is."""
        match node:
            case ast.UnaryOp(ast.Not(), inner):
                value, is_true = self.condition(inner)
                return value, not is_true
            case ast.Compare(left, [operator], [right]):
                kind, is_mirrored, is_true = _COMPARISONS[type(operator)]
                sides = [self.value(left), self.value(right)]
                return self.combine(kind, sides[::-1] if is_mirrored else sides), is_true
            case ast.BoolOp(operator, parts):  # `a or b` is `not (not a and not b)`.
                is_and = isinstance(operator, ast.And)
                terms = [signed(value, is_true == is_and) for value, is_true in map(self.condition, parts)]
                return self.combine("And", terms), is_and
        value = self.value(node)
        return signed(value, not value.is_negated), not value.is_negated

    def call(self, node: ast.Call) -> Value:
        keywords = sorted(node.keywords, key=lambda keyword: keyword.arg or "")
        operands = list(map(self.value, [*node.args, *(keyword.value for keyword in keywords)]))
        match node.func:
            case ast.Attribute(ast.Constant(str()), "format"):
                return self.combine("Format", operands)
            case ast.Attribute(owner, attribute):
                name = self.member(attribute)
                is_module = isinstance(owner, ast.Name) and owner.id in self.modules  # `math.log` is `log`.
                operands += [] if is_module else [self.value(owner)]
                self.change(owner)
            case ast.Name(function) if function in _PURE and function not in self.values:
                return self.builtin(function, operands)
            case ast.Name(function):
                name = self.value(node.func).operation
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
            case "list", [whole]:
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

    def enter_branch(self, test: Value, is_true: bool) -> None:
        self.context = signed(test, is_true)

    def comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp) -> Value:
        """It has the features of the loop that fills the same container."""
        with self.inner_scope():
            for clause in node.generators:
                self.enter_loop(clause.target, self.value(clause.iter))
                for test, is_true in map(self.condition, clause.ifs):
                    self.enter_branch(self.act("if", test), is_true)
            if isinstance(node, ast.DictComp):
                made = leaf(label("Dict"))
                self.act(
                    "set", self.combine("Subscript", [made, self.value(node.key)]), self.value(node.value)
                )
            else:
                is_set = isinstance(node, ast.SetComp)
                made, method = (leaf(label("Set")), "add") if is_set else (EMPTY_LIST, "append")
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
            own = PARAMETER._replace(logic=PARAMETER.logic + number)
            self.values[each.arg] = given[number] if number < len(given) else own
            self.writers.setdefault(each.arg, [])

    def bind(self, target: ast.expr, value: Value, is_new: bool = False) -> None:
        if isinstance(target, ast.Name):
            if target.id in self.values and not is_new and value.operation not in (_ITEM, _PAIR):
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
    if isinstance(constant, str):  # A message is easily reworded, but a key or a column's name is not.
        return TEXT._replace(logic=label(constant)) if len(constant) < 30 and " " not in constant else TEXT
    return leaf(hash(constant) if type(constant) in (int, float) else label(repr(constant)[:200]))


def signed(test: Value, is_true: bool) -> Value:
    return test if is_true else test._replace(logic=~test.logic, is_negated=not test.is_negated)


def _about(operation: int, whole: Value) -> Value:
    return Value(operation, hash((operation, whole.operation)), hash((operation, whole.logic)), whole)


def item_of(whole: Value) -> Value:
    if whole.operation == _INDEXES and whole.sequence:
        return index_into(whole.sequence)
    if whole.operation == _PAIRS and whole.sequence:
        return _about(_PAIR, whole.sequence)
    return Value(_ITEM, hash((_ITEM, whole.operation)), hash((_ITEM, whole.logic)))


def index_into(whole: Value) -> Value:
    return Value(_ITEM, hash((_ITEM, _LEN)), hash((_ITEM, _LEN, whole.logic)), whole)
