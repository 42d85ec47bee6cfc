"""Edits within an expression: another operator, number, name or function, and a little more or less."""

import ast
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from fairmark.grading.repair.draft import Draft, Edit, Kinds

_ARITHMETIC: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"},
    **{ast.FloorDiv: "//", ast.Pow: "**", ast.Mod: "%", ast.MatMult: "@"},
}
_SET_OPERATORS: dict[type, str] = {
    **{ast.BitOr: "|", ast.BitAnd: "&", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"}
}
_ORDER = ("==", "!=", "<=", ">=", "<", ">")
_COMPARISONS: dict[type, Sequence[str]] = {
    ast.In: ("not in", "=="),
    ast.NotIn: ("in", "!="),
    ast.Is: ("is not", *_ORDER),
    ast.IsNot: ("is", *_ORDER),
    ast.Eq: (*_ORDER, "in"),
    ast.NotEq: (*_ORDER, "not in"),
}
# Names that are easily taken for one another.
_KIN = """min max sum len; any all; list tuple set sorted; sorted reversed; int float round str;
    range enumerate; iloc loc;
    append extend add; add update; pop remove; sort reverse; index count find; keys values items; lower upper;
    strip split; split splitlines; startswith endswith; read readline readlines; get setdefault; floor ceil;
    log log2 log10 exp; choice choices sample; randint randrange; argmin argmax max; idxmin idxmax;
    mean median sum std; std var; hstack vstack; unique nunique; zeros ones"""
_FAMILIES = [family.split() for family in _KIN.split(";")]
# What a method that works in place was probably meant to give.
IN_PLACE = {"sort": "sorted({}{})", "reverse": "{}[::-1]", "append": "{} + [{}]", "extend": "{} + {}"}

SEQUENCES = frozenset(("list", "tuple", "str"))
SIZED = SEQUENCES | {"dict", "set", "array"}
_ITEM = "[{0}]; ({0},)"
_SEQUENCE = """len({0}); list({0}); tuple({0}); sorted({0}); {1}[:]; {1}[0]; {1}[1]; {1}[-1]; {1}[1:];
    {1}[:-1]; {1}[::-1]; set({0}); sum({0})"""
_WRAPS = {
    "number": f"{_ITEM}; -{{1}}; int({{0}}); abs({{0}}); str({{0}}); range({{0}})",
    "str": f"{_ITEM}; int({{0}}); len({{0}}); {{1}}.lower(); {{1}}.split(); {{1}}.strip()",
    "list": f"{_SEQUENCE}; {_ITEM}; ' '.join({{0}})",
    "tuple": f"{_SEQUENCE}; {_ITEM}",
    "set": "len({0}); list({0}); sorted({0})",
    "dict": "len({0}); list({0}); dict({0}); {1}.items(); {1}.values()",
    "array": "len({0}); list({0}); {1}.T; {1}[0]; {1}.sum(); -{1}",
    "unknown": f"{_ITEM}; list({{0}}); len({{0}}); {{1}}[0]; {{1}}[1]; int({{0}})",
}
_LITERAL_KINDS: dict[type, str] = {
    **{int: "number", float: "number", str: "str", bool: "bool", type(None): "none", ast.JoinedStr: "str"},
    **{ast.List: "list", ast.ListComp: "list", ast.Tuple: "tuple", ast.Dict: "dict", ast.DictComp: "dict"},
    **{ast.Set: "set", ast.SetComp: "set", ast.Compare: "bool", ast.BoolOp: "bool", ast.Lambda: "other"},
}
_CALL_KINDS = {
    **dict.fromkeys(("len", "sum", "int", "float", "abs", "round", "count", "index", "log"), "number"),
    **dict.fromkeys(("list", "sorted", "split"), "list"),
    **dict.fromkeys(("str", "join", "lower", "upper", "strip"), "str"),
    **{"tuple": "tuple", "set": "set", "dict": "dict", "range": "other", "enumerate": "other"},
}
_UNKNOWN = frozenset(("unknown",))


class Expressions:
    def __init__(self, draft: Draft, kinds: Kinds) -> None:
        self.draft, self.kinds = draft, kinds
        self.variables = [name for name in draft.variables if name not in ("self", "_")]
        self.sized = self.holding(SIZED)

    def holding(self, kinds: frozenset[str]) -> list[str]:
        """The variables that may hold one of these kinds."""
        return [name for name in self.variables if self.kinds.get(name, kinds) & kinds]

    def alike(self, name: str) -> list[str]:
        """The variables that may hold the same kind of value as this one."""
        return self.holding(frozenset(self.kinds[name])) if name in self.kinds else self.variables

    def kind(self, node: ast.expr) -> frozenset[str]:
        match node:
            case ast.Name(name):
                return frozenset(self.kinds.get(name, _UNKNOWN))
            case ast.BinOp(inner) | ast.Subscript(inner, ast.Slice()) | ast.UnaryOp(ast.USub(), inner):
                return self.kind(inner)
            case ast.Subscript(ast.Name(name)):
                return frozenset(self.kinds.get(f"{name}[]", _UNKNOWN))
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
                return frozenset([_CALL_KINDS.get(name, "unknown")])
            case ast.Constant(value):
                return frozenset([_LITERAL_KINDS.get(type(value), "other")])
        return frozenset([_LITERAL_KINDS.get(type(node), "unknown")])

    def edits(self, node: ast.expr, parent: ast.AST) -> Iterator[Edit]:
        """Of an expression and of all its parts."""
        if isinstance(node, ast.JoinedStr):  # Before Python 3.12, its parts have no reliable positions.
            return
        yield from self.operators(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_called = isinstance(parent, ast.Call) and parent.func is node
        is_module = isinstance(parent, ast.Attribute) and getattr(node, "id", None) not in (
            None,
            *self.variables,
        )
        changes = [*self.other_names(node), *self.literals(node), *self.calls(node), *self.subscripts(node)]
        if is_read and not (is_called or is_module or isinstance(node, ast.Slice | ast.Starred)):
            changes += self.less(node)
            if not isinstance(parent, ast.Expr):
                changes += [*self.more(node, parent), *self.instead(node, parent)]
            if is_condition(node, parent) or (isinstance(parent, ast.Return) and self.kind(node) == {"bool"}):
                changes += self.conditions(node)
            if getattr(parent, "iter", None) is node:
                changes += self.iterables(node)
        yield from (self.draft.replace(cost, node, text) for cost, text in changes)
        for child in ast.iter_child_nodes(node):
            yield from self.within(child, node)

    def within(self, node: ast.AST, parent: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.expr):
            yield from self.edits(node, parent)
        elif isinstance(node, ast.comprehension | ast.keyword | ast.withitem):
            for child in ast.iter_child_nodes(node):
                yield from self.within(child, node)

    def operators(self, node: ast.expr) -> Iterator[Edit]:
        between = self.draft.replace_between
        match node:
            case ast.BinOp(left, operator, right):
                for rank, other in enumerate(other_operators(operator)):
                    yield between(1 + rank / 10, left, right, other)
                if "set" in self.kind(left) | self.kind(right):
                    yield from (between(1, left, right, other) for other in "|&^")
            case ast.BoolOp(operator, values):
                for left, right in pairwise(values):
                    yield between(1, left, right, "or" if isinstance(operator, ast.And) else "and")
            case ast.Compare(first, operators, rest):
                for comparison, (left, right) in zip(operators, pairwise([first, *rest]), strict=True):
                    for rank, other in enumerate(_COMPARISONS.get(type(comparison), _ORDER)):
                        yield between(1 + rank / 20, left, right, other)

    def other_names(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        match node:
            case ast.Name(name) if name in self.variables:
                alike = self.alike(name)
                for other in self.variables:
                    yield (2 if other in alike else 4) + isinstance(node.ctx, ast.Store), other
                if isinstance(node.ctx, ast.Store) and name in self.draft.parameters:
                    yield 2, "_"
            case ast.Name(name):
                yield from ((2.5, other) for other in _kin(name))
            case ast.Attribute(owner, name):
                yield from ((2.5, f"{self.draft.operand(owner)}.{other}") for other in _kin(name))

    def literals(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        match node:
            case ast.Constant(bool(value)):
                yield 1, str(not value)
            case ast.Constant(int(value) | float(value)):
                for other in (value + 1, value - 1):
                    yield 1.2, repr(other if isinstance(other, int) else round(other, 12))
                yield from ((3, other) for other in ("0", "1", "-1"))
            case ast.UnaryOp(ast.UAdd() | ast.Invert() | ast.Not(), inner):
                yield 1, f"-{self.draft.operand(inner)}"
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                inside = ", ".join(map(self.draft.code, items))
                yield 2, f"[{inside}]"
                yield 2, f"({inside}{',' * (len(items) == 1)})"
                if not items:
                    yield 3, "{}"
                elif len(items) == 2:
                    yield 3, self.swapped(node, *items)
            case ast.Compare(left, [_], [right]) if (self.kind(left) | self.kind(right)) & {"tuple", "list"}:
                sign = self.draft.text[self.draft.stop(left) : self.draft.start(right)]
                for index in (0, 1):  # Records compared whole, and not by one field.
                    yield 3, f"{self.draft.operand(left)}[{index}]{sign}{self.draft.operand(right)}[{index}]"
            case ast.Dict([]):
                yield 2, "[]"
            case ast.BinOp(left, _, right) | ast.BoolOp(_, [left, right]):
                yield 3, self.swapped(node, left, right)

    def swapped(self, node: ast.expr, left: ast.expr, right: ast.expr) -> str:
        draft = self.draft
        start, stop, text = draft.start, draft.stop, draft.text
        head, middle = text[start(node) : start(left)], text[stop(left) : start(right)]
        return f"{head}{draft.code(right)}{middle}{draft.code(left)}{text[stop(right) : stop(node)]}"

    def calls(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        if not isinstance(node, ast.Call):
            return
        draft, callee = self.draft, self.draft.operand(node.func)
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        given = [*map(draft.code, node.args), *map(draft.code, node.keywords)]
        inside = ", ".join(given)
        for left, right in pairwise(node.args):
            yield 3, self.swapped(node, left, right)
        for at in range(len(given)):
            yield 3, f"{callee}({', '.join(given[:at] + given[at + 1 :])})"
        if len(given) == 1 and name in self.variables:
            yield 1.5, f"{callee}[{inside}]"
        if name in ("sort", "sorted"):
            yield 2, f"{callee}({', '.join([*given, 'reverse=True'])})"
        if name in ("sort", "sorted", "min", "max"):
            for key in ("key=lambda item: item[1]", "key=lambda item: item[1], reverse=True"):
                yield 3.5, f"{callee}({', '.join([*given, key])})"
        if name == "append" and isinstance(node.func, ast.Attribute):
            yield 3, f"{draft.operand(node.func.value)}.insert(0, {inside})"
        if name == "range" and len(given) == 1:
            yield 3, f"range(1, {inside})"
        if name == "set" and len(given) == 1:  # Which loses the order.
            yield 3, f"dict.fromkeys({inside})"
        if name not in _CALL_KINDS:
            yield from ((4.5, f"{callee}({', '.join([*given, more])})") for more in self.variables)
        if isinstance(node.func, ast.Attribute) and name in IN_PLACE:
            comma = ", " * (name == "sort" and bool(inside))
            yield 2, IN_PLACE[name].format(draft.operand(node.func.value), comma + inside)

    def subscripts(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        if not isinstance(node, ast.Subscript):
            return
        draft, owner = self.draft, self.draft.operand(node.value)
        if isinstance(node.slice, ast.Slice):
            parts = (node.slice.lower, node.slice.upper, node.slice.step)
            low, high, step = (draft.code(part) if part else "" for part in parts)
            step = step and f":{step}"
            for bounds in (f"{high}:{low}", f":{high}", f"{low}:", f"1:{high}", f"{low}:-1"):
                yield 3, f"{owner}[{bounds}{step}]"
            yield 3, f"{owner}[{low or high or 0}]"
        else:
            index = draft.code(node.slice)
            yield 1 if isinstance(node.value, ast.Attribute) else 3.5, f"{owner}({index})"
            for other in (f"[:{index}]", f"[{index}:]", "[:1]"):
                yield 3.5, owner + other
            if self.kind(node.value) & {"array", "unknown"} and isinstance(node.slice, ast.Constant):
                yield 3.5, f"{owner}.iloc[{index}]"
            if "dict" in self.kind(node.value):
                yield from ((3, f"{owner}.get({index}, {default})") for default in ("0", "[]"))
                yield 3, f"{owner}.setdefault({index}, [])"

    def less(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        """One of its parts in place of the whole."""
        match node:
            case ast.UnaryOp(_, inner):
                yield 1, self.draft.code(inner)
            case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(1)):
                yield 0.95, self.draft.code(left)  # Before `* 1`, which would do the same.
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                yield from ((2, self.draft.code(part)) for part in (left, right))
            case ast.BoolOp(operator, values):
                word = " and " if isinstance(operator, ast.And) else " or "
                for gone in values:
                    yield 2, word.join(self.draft.operand(part) for part in values if part is not gone)
            case ast.Subscript(owner, index):
                yield 2.5, self.draft.operand(owner)
                if not isinstance(index, ast.Slice):
                    yield 3, self.draft.operand(index)
            case ast.Call(callee, arguments):
                parts = [*arguments, callee.value] if isinstance(callee, ast.Attribute) else arguments
                yield from ((3, self.draft.operand(part)) for part in parts)

    def more(self, node: ast.expr, parent: ast.AST) -> Iterator[tuple[float, str]]:
        """It, with something around it."""
        if isinstance(node, ast.Constant):
            return
        code, operand, kinds = self.draft.code(node), self.draft.operand(node), self.kind(node)
        tight = (
            isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Attribute) or getattr(parent, "value", 0) is node
        )
        tight = tight and not isinstance(parent, ast.stmt | ast.keyword)
        if isinstance(node, ast.Attribute):
            yield 2.5, f"{code}()"
        if kinds & {"number", "unknown"}:
            for step in ("+ 1", "- 1"):
                text = f"{code if isinstance(node, ast.BinOp) else operand} {step}"
                yield 2.5 + ("number" not in kinds), f"({text})" if tight else text
        if isinstance(node, ast.Name) and kinds & {"number", "str", "unknown"}:
            yield from ((4, f"{name}[{code}]") for name in self.sized if name != node.id)
        if isinstance(node, ast.Name) and isinstance(parent, ast.stmt):  # An item, for its position.
            yield from ((3, f"{name}.index({code})") for name in self.holding(SEQUENCES) if name != node.id)
        for name in self.holding(frozenset(["number"])) if kinds & SIZED else ():
            yield 4, f"{operand}[{name}]"
            if isinstance(parent, ast.stmt | ast.Compare):
                yield 4, f"{operand}[:{name}]"
        for kind in sorted(kinds):
            for wrap in filter(None, _WRAPS.get(kind, "").split(";")):
                yield 3.5 if isinstance(parent, ast.stmt) else 4, wrap.strip().format(code, operand)

    def instead(self, node: ast.expr, parent: ast.AST) -> Iterator[tuple[float, str]]:
        """Another value to return or assign, or a variable for a constant."""
        if isinstance(parent, ast.Return | ast.Assign):
            yield from ((3.5, value) for value in self.values)
            if self.kind(node) == {"bool"}:
                pairs = (pair for pair in combinations(self.variables, 2) if pair[1] in self.alike(pair[0]))
                yield from ((4, f"{left} == {right}") for left, right in pairs)
        elif (
            isinstance(node, ast.Name)
            and self.kind(node) == {"number"}
            and isinstance(parent, ast.Call | ast.Compare)
        ):
            yield from ((3, f"len({name})") for name in self.sized)  # A length that has gone stale.
        elif isinstance(node, ast.Constant | ast.Subscript):
            yield from ((4.5, name) for name in self.holding(self.kind(node) | {"number"}))

    @property
    def values(self) -> list[str]:
        lengths = (f"len({name})" for name in self.sized)
        return [*self.variables, *lengths, "True", "False", "0", "1", "[]"]

    def conditions(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        if isinstance(node, ast.Constant):
            return
        code, operand = self.draft.code(node), self.draft.operand(node)
        yield 2, f"not {operand}"
        for name in self.sized:
            yield 3, f"not {name}"
            yield 3.5, f"not {name} or {code}"
            yield 3.5, f"{name} and {operand}"
        parts = (part for part in ast.walk(node) if isinstance(part, ast.expr) and self.is_item(part))
        for item in dict.fromkeys(map(self.draft.code, parts)):
            for name in self.sized:
                yield from ((4.5, f"{item} {word} {name}") for word in ("in", "not in"))
                yield 5, f"{operand} and {item} in {name}"

    def is_item(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self.holding(frozenset(("number", "str", "tuple")))
        return isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice)

    def iterables(self, node: ast.expr) -> Iterator[tuple[float, str]]:
        code = self.draft.code(node)
        yield from ((3, wrap.format(code)) for wrap in ("range(len({}))", "enumerate({})", "list({})"))
        yield 3, f"reversed({code})"  # For a loop that deletes as it goes.
        yield from ((3.5, f"reversed(range(len({name})))") for name in self.holding(frozenset(["list"])))
        for name in self.variables:
            yield 2.5, name
        for name in self.holding(frozenset(["number"])):
            yield 3.5, f"range({name})"
        match node:
            case ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"), [inner])]):
                yield 2.5, self.draft.code(inner)
        for name in self.sized:
            yield from ((3.5, wrap.format(name)) for wrap in ("range(len({}))", "{}.split()", "{}.items()"))


def other_operators(operator: ast.operator) -> list[str]:
    is_arithmetic = type(operator) in _ARITHMETIC
    table = _ARITHMETIC if is_arithmetic else _SET_OPERATORS | _ARITHMETIC
    return [text for kind, text in table.items() if kind is not type(operator) and text not in ("<<", ">>")]


def is_condition(node: ast.expr, parent: ast.AST) -> bool:
    return getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())


def _kin(name: str) -> list[str]:
    return [other for family in _FAMILIES if name in family for other in family if other != name]
