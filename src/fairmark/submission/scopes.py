"""Which global names a piece of code reads and binds, in the order in which it would."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Use(NamedTuple):
    name: str
    kind: Literal["read", "bind", "delete"]
    node: ast.AST  # A Name, or else the import, definition or handler that binds it.
    later: bool = False  # Within a function, so that it happens when that is called.


def uses(nodes: Iterable[ast.AST | None]) -> Iterator[Use]:
    for node in nodes:
        match node:
            case None:
                pass
            case ast.Name(name, context):
                kind = (
                    "read"
                    if isinstance(context, ast.Load)
                    else "bind"
                    if isinstance(context, ast.Store)
                    else "delete"
                )
                yield Use(name, kind, node)  # type: ignore[arg-type]
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                yield from (Use(bound_name(alias), "bind", node) for alias in aliases)
            case ast.Assign(targets, value):
                yield from uses([value, *targets])
            case ast.AugAssign(ast.Name(name) as target, value=value):
                yield from (Use(name, "read", target), *uses([value, target]))
            case ast.AnnAssign(target, value=value) | ast.NamedExpr(target, value):
                yield from uses([value, target])
            case ast.For(target, values, body, orelse):
                yield from uses([values, target, *body, *orelse])
            case ast.ExceptHandler(caught, str(name), body):
                yield from (*uses([caught]), Use(name, "bind", node), *uses(body))
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                yield from (*uses(ast.iter_child_nodes(node)), Use(name, "bind", node))
            case ast.ClassDef(name, bases, keywords, body, decorators):
                yield from uses([*decorators, *bases, *keywords])
                inner = list(uses(body))
                own = {use.name for use in inner if use.kind == "bind" and not use.later}
                yield from (use for use in inner if use.later or use.name not in own)
                yield Use(name, "bind", node)
            case _ if isinstance(node, _FUNCTIONS):
                yield from _in_function(node)
            case _ if isinstance(node, _COMPREHENSIONS):
                first, *others = node.generators
                own = {
                    use.name for use in uses(loop.target for loop in node.generators) if use.kind == "bind"
                }
                results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
                yield from uses([first.iter])
                yield from (use for use in uses([*first.ifs, *others, *results]) if use.name not in own)
            case _:
                yield from uses(ast.iter_child_nodes(node))


def _in_function(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Iterator[Use]:
    header = [] if isinstance(node, ast.Lambda) else [*node.decorator_list, node.returns]
    yield from uses([*header, node.args])
    inner = list(uses([node.body] if isinstance(node, ast.Lambda) else node.body))
    own = {use.name for use in inner if use.kind != "read" and not use.later}
    own |= {argument.arg for argument in ast.iter_child_nodes(node.args) if isinstance(argument, ast.arg)}
    own -= {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}
    yield from (use._replace(later=True) for use in inner if use.name not in own)
    if not isinstance(node, ast.Lambda):
        yield Use(node.name, "bind", node)


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def free_uses(statements: Iterable[ast.AST]) -> list[Use]:
    """The uses of what must exist before the statements run."""
    found, bound, free = list(uses(statements)), set(), []
    for use in sorted(found, key=lambda use: use.later):
        if use.kind == "bind":
            bound.add(use.name)
        elif use.name not in bound:
            free.append(use)
    return free
