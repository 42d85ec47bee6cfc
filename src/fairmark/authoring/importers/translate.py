"""Rewrites a test that ran among a notebook's globals as the body of a check, which runs outside them.

The test's own code stays as it was written. A name of the student's gains the prefix `nb.`. Libraries are
imported by the grader, and the master's helpers are copied into it, so that a student can redefine neither.
"""

import ast
import builtins
import re
from dataclasses import dataclass, field

from fairmark.authoring.importers import calls
from fairmark.authoring.importers.edits import Edits, shifted
from fairmark.authoring.importers.master import Snippet, Test
from fairmark.authoring.importers.nbgrader import AUTOTEST
from fairmark.authoring.importers.origins import Import, Origins, Statement, imports_in, plain_python
from fairmark.submission.scopes import Use, free_uses, uses

_RESERVED = ("check", "ported", "student", "reference", "course", "AUTOTESTS")
_HISTORY = re.compile(r"In|Out|_i?h?\d*|_oh")
_GONE = "..., ..., ..."  # A statement that does nothing, and that no test has.
_NOSE = {"ok_": "assertTrue", "eq_": "assertEqual"}


class NotPortable(Exception):
    """Its text says what the test does, following "it"."""


@dataclass
class Translation:
    code: str
    notebook: str  # The variable that stands for the notebook.
    imports: list[str] = field(default_factory=list)  # For the top of the grader.
    helpers: list[str] = field(default_factory=list)
    modules: set[str] = field(default_factory=set)
    has_autotests: bool = False
    seeds: bool = False
    reads_course: bool = False


def translate(origins: Origins, test: Test, snippet: Snippet, staff_files: dict[str, str]) -> Translation:
    """`staff_files` gives the path in the course of each file that students do not get."""
    return _Translator(origins, test, snippet, staff_files).translate()


def import_line(each: Import) -> str:
    """nose no longer runs, and its assertions were unittest's under other names."""
    if each.module == "nose.tools" and (each.member in _NOSE or each.member.startswith("assert_")):
        method = _NOSE.get(each.member) or re.sub(r"_(.)", lambda found: found[1].upper(), each.member)
        method = re.sub(r"Regexp$", "Regex", re.sub(r"Equals$", "Equal", method))
        return f"{each.name} = unittest.TestCase().{method}"
    return str(each)


class _Translator:
    def __init__(self, origins: Origins, test: Test, snippet: Snippet, staff_files: dict[str, str]) -> None:
        self.origins, self.test, self.snippet, self.staff_files = origins, test, snippet, staff_files
        self.index = origins.before(test.after)
        self.imports: dict[str, Import] = {}
        self.copied: set[Statement] = set()
        self.students: set[str] = set()  # Names that the notebook binds, though they may be builtins too.
        self.result = Translation("", "nb")

    def translate(self) -> Translation:
        result, code = self.result, self.with_own_modules_inside(self.own_code())
        body = ast.parse(code).body
        own = [each for node in body for each in self.origins.expanded(node)]
        # These cannot stand in a function, or no longer run. So they go with the notebook's imports.
        lifted = [node for node in body if _is_lifted(node)]
        given = {each.name: each for node in lifted for each in self.origins.expanded(node)}
        edits = Edits(code)
        for node in lifted:
            edits.replace(node, _GONE)
        code = re.sub(rf"^{re.escape(_GONE)}[ \t]*(\n|$)", "", edits.done(), flags=re.MULTILINE).strip("\n")
        self.gather([node for node in body if node not in lifted], self.index, given)

        copied = sorted(self.copied, key=lambda statement: statement.index)
        # A check that repeats an earlier test's hidden lines must be hidden too.
        self.test.hidden |= any(it.cell.test_code and it.text not in it.cell.source for it in copied)
        apart = [statement for statement in copied if self.stands_alone(statement, set())]
        result.helpers = [self.rewritten(statement.text, is_test=False, known=apart) for statement in apart]
        lines = [statement.text for statement in copied if statement not in apart]
        for name, each in self.imports.items():
            is_unique = self.origins.meanings[name] <= 1 and not _is_reserved(name)
            result.imports += [import_line(each)] if is_unique else []
            lines[:0] = [] if is_unique else [import_line(each)]
        self.imports |= {each.name: each for each in own if each.name not in self.imports}
        result.modules = {each.module for each in self.imports.values() if import_line(each) == str(each)}
        result.code = self.rewritten("\n".join([*lines, code]), is_test=True, known=apart)
        return result

    def own_code(self) -> str:
        code = "\n".join(map(self.expanded_autotest, self.snippet.code.split("\n")))
        python = plain_python(code)
        if python != code and re.search(r"^\s*(!|%%?(bash|sh|script|run)\b)", code, re.MULTILINE):
            raise NotPortable("runs a shell command or a script")
        if python != code and not python:
            raise NotPortable("is not Python that this version can read")
        if self.snippet.style != "function":
            return python
        match ast.parse(python).body:
            case [ast.FunctionDef(args=arguments, body=[first, *_]) as function, *_]:
                lines = python.split("\n")[first.lineno - 1 : function.end_lineno]
                is_inline = first.col_offset > len(lines[0]) - len(lines[0].lstrip())
                body = (
                    "\n".join(map(ast.unparse, function.body)) if is_inline else shifted("\n".join(lines), "")
                )
                return "env = globals()\n" * any(each.arg == "env" for each in arguments.args) + body
        raise NotPortable("is not one function, as a test in Otter's exception format must be")

    def with_own_modules_inside(self, code: str) -> str:
        """An import of the student's own module becomes a call, which is then made in the sandbox."""
        edits = Edits(code)
        for node in ast.walk(ast.parse(code)):
            found = list(imports_in(node)) if isinstance(node, ast.Import | ast.ImportFrom) else []
            if any(each.module in self.origins.written for each in found):
                if any(each.member == "*" for each in found):
                    raise NotPortable(f"imports every name of {found[0].module}.py, which the student writes")
                steps = (
                    f"{each.name} = __import__({quote(each.module)}){each.member and '.'}{each.member}"
                    if each.module in self.origins.written
                    else str(each)
                    for each in found
                )
                edits.replace(node, "; ".join(steps))
        return edits.done()

    def expanded_autotest(self, line: str) -> str:
        if self.snippet.style != "cell" or not (found := AUTOTEST.match(line)):
            return line
        self.result.has_autotests = True
        sources = filter(None, map(str.strip, found[3].split(";")))
        return "\n".join(f"{found[1]}compare({source!r}, {source})" for source in sources)

    def gather(self, nodes: list[ast.stmt], index: int, given: dict[str, Import]) -> None:
        """Find what these statements need of earlier ones, and in turn what those need."""
        called = {call.func for node in nodes for call in ast.walk(node) if isinstance(call, ast.Call)}
        for use in free_uses(nodes):
            binder = self.origins.binder(use.name, self.index if use.later else index)
            if use.name in given:
                self.imports[use.name] = given[use.name]
            elif binder is None:
                if use.name == "display":
                    self.imports["display"] = Import("IPython.display", "display", "display")
            elif use.name in binder.imports:
                self.imports.setdefault(use.name, binder.imports[use.name])
            elif steps := self.steps_to_repeat(binder, use.name, is_called=use.node in called):
                for step in [step for step in steps if step not in self.copied]:
                    self.copied.add(step)
                    self.gather([step.node], step.index, {})
            else:
                self.students.add(use.name)

    def steps_to_repeat(self, binder: Statement, name: str, is_called: bool) -> list[Statement]:
        """The statements that give the name its value, unless the value is to be the notebook's."""
        if binder.cell.role == "supplied":
            return [binder] if is_called and self.is_helper(binder.node) else []
        since = [
            each for each in self.origins.statements[binder.index + 1 : self.index] if name in each.mentions
        ]
        is_function = isinstance(binder.node, ast.FunctionDef)
        if binder.cell.role == "answer" or (
            not is_function and any(each.cell.role == "answer" for each in since)
        ):
            return []
        return [binder, *(each for each in since if each.cell.role == "test" and _changes(each.node, name))]

    def is_helper(self, node: ast.stmt) -> bool:
        """Whether it is a function that can run in the grader: one that leaves the notebook's state alone."""
        inner = list(ast.walk(node))
        if not isinstance(node, ast.FunctionDef) or any(isinstance(each, ast.Global) for each in inner):
            return False
        imports = {name: it for each in self.origins.statements for name, it in each.imports.items()}
        imports |= {each.name: each for each in self.origins.expanded(node)}
        found = (each for each in inner if isinstance(each, ast.Call))
        judges = any(isinstance(each, ast.Assert) for each in inner)
        return judges or not any(
            calls.belongs_inside(it, imports) or calls.obstacle(it, imports) for it in found
        )

    def stands_alone(self, statement: Statement, seen: set[Statement]) -> bool:
        """Whether a helper needs nothing of the notebook or the test, so that one copy serves all checks."""
        node = statement.node
        if (
            not isinstance(node, ast.FunctionDef)
            or _is_reserved(node.name)
            or self.origins.meanings[node.name] > 1
        ):
            return False
        for name in {use.name for use in free_uses([node])}:
            binder = self.origins.binder(name, self.index)
            if binder in self.copied and name not in binder.imports:
                is_ready = binder in seen or self.stands_alone(binder, seen | {statement})
            elif name in self.imports:
                is_ready = self.origins.meanings[name] <= 1 and not _is_reserved(name)
            else:
                is_ready = not binder and hasattr(builtins, name)
            if not is_ready:
                return False
        return not any(
            isinstance(each, ast.Constant) and each.value in self.staff_files for each in ast.walk(node)
        )

    def rewritten(self, code: str, is_test: bool, known: list[Statement]) -> str:
        tree, edits, result = ast.parse(code), Edits(code), self.result
        found = list(uses(tree.body))
        if is_test:
            taken = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            result.notebook = next(name for name in ("nb", "notebook", "the_notebook_") if name not in taken)
        bound = {use.name for use in found if use.kind == "bind"}
        ours = {*self.imports, *(name for each in known for name in each.binds), "unittest"}
        ours |= {"compare"} if result.has_autotests else set()
        needed = {use.name for use in free_uses(tree.body)} - ours
        needed -= {name for name in needed - self.students if hasattr(builtins, name) and name != "__name__"}
        if history := sorted(filter(_HISTORY.fullmatch, needed - self.students)):
            raise NotPortable(f"reads IPython's history, {history[0]}")
        theirs = (needed - bound - {"__name__"}) | self.lent(found) - ours

        ending = self.judge_last(tree.body, edits) if is_test else ""
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                self.rewrite_call(node, edits, shadowed=theirs | bound - self.imports.keys())
            elif isinstance(node, ast.Global):
                edits.replace(
                    node, "pass" if theirs.issuperset(node.names) else f"nonlocal {', '.join(node.names)}"
                )
        for node, name in {use.node: use.name for use in found if isinstance(use.node, ast.Name)}.items():
            if name in theirs:
                edits.wrap(node, f"{result.notebook}.")
            elif name == "__name__" and name in needed:
                edits.replace(node, '"__main__"')
        start = "".join(f"{name} = {result.notebook}.{name}\n" for name in sorted(needed & bound - theirs))
        return start + edits.done() + ending

    def lent(self, found: list[Use]) -> set[str]:
        """The names that a test sets or deletes for the notebook's functions to see."""
        fixed = {use.name for use in found if use.kind == "bind" and not isinstance(use.node, ast.Name)}
        changed = {use.name for use in found if use.kind != "read"} - fixed
        return changed & self.origins.read_by_functions if self.snippet.style == "cell" else set()

    def judge_last(self, body: list[ast.stmt], edits: Edits) -> str:
        """Make the last statement count as it did. Gives what must follow it."""
        snippet, last = self.snippet, body[-1] if body else None
        if isinstance(last, ast.Expr) and (
            snippet.displayed or not calls.gives_nothing(last.value, self.imports)
        ):
            opening, closing = "()" if isinstance(last.value, ast.Tuple | ast.NamedExpr) else ("", "")
            if snippet.style == "doctest":
                edits.wrap(
                    last, f"ported.expect_displayed({opening}", f"{closing}, {quote(snippet.displayed)})"
                )
            elif self.test.gives_partial_credit and self.test.points and "compare(" not in ast.unparse(last):
                edits.wrap(last, f"ported.partial_credit({opening}", f"{closing}, {self.test.points:g})")
        return f"\nported.expect_printed({quote(snippet.printed)})" if snippet.printed else ""

    def rewrite_call(self, call: ast.Call, edits: Edits, shadowed: set[str]) -> None:
        name = calls.dotted(call.func, self.imports)
        if isinstance(call.func, ast.Name) and call.func.id in shadowed:
            return
        if why := calls.obstacle(call, self.imports):
            raise NotPortable(f"{why} ({name.removeprefix('?.')})")
        self.result.seeds |= name.endswith("random.seed")
        paths = [
            each for each in call.args if isinstance(each, ast.Constant) and each.value in self.staff_files
        ]
        is_inside = calls.belongs_inside(call, self.imports)
        if paths and not (is_inside and paths == call.args[:1]):
            raise NotPortable(f"gives the student's code {paths[0].value!r}, a file that students do not get")
        if paths and not self.test.hidden:
            raise NotPortable(f"is public, but reads {paths[0].value!r}, a file that students do not get")
        if paths:
            self.result.reads_course = True
            edits.replace(paths[0], f"course / {quote(self.staff_files[str(paths[0].value)])}")
        elif is_inside:
            edits.wrap(call.func, "ported.inside(", ")")
        elif name == "type" and len(call.args) == 1:
            edits.replace(call.func, "ported.type_of")
        elif name in ("dir", "globals", "locals", "vars") and not call.args:
            edits.replace(call.func, "ported.variables")


def quote(text: str) -> str:
    literal = repr(text)
    return literal if '"' in text or "'" in text else f'"{literal[1:-1]}"'


def _is_reserved(name: str) -> bool:
    """pytest would collect what is named like a test."""
    return name in _RESERVED or name.lower().startswith("test")


def _is_lifted(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and (
        node.names[0].name == "*" or node.module in ("nose.tools", "__future__")
    )


def _changes(node: ast.stmt, name: str) -> bool:
    """Whether it seems to change the named object in place, and judges nothing."""
    if not isinstance(node, ast.Expr | ast.Assign | ast.AugAssign | ast.Delete):
        return False
    return (
        not calls.gives_nothing(node.value, {})
        if isinstance(node, ast.Expr)
        else bool(re.match(rf"(del )?{name}[.\[]", ast.unparse(node)))
    )
