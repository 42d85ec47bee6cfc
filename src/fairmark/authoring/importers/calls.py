"""What a test's calls mean for it once it runs outside the notebook's process."""

import ast
import re
from collections.abc import Mapping

from fairmark.authoring.importers.origins import Import

# These act on the notebook's files, figures or functions, so they are called in the sandbox.
_INSIDE_MODULES = re.compile(
    r"(matplotlib\.(pyplot|rc$|use$|style)|seaborn|inspect|pickle|joblib|dill|tempfile|shutil|glob|sqlite3"
    r"|requests|urllib\.request|socket|os\.(?!path\.(join|basename|dirname|split)|environ))(\.|\w*$|path)"
)
_READS = re.compile(
    r"open|load|loadtxt|genfromtxt|fromfile|imread|loadmat|read_\w+|exists|is_file|is_dir|iterdir|glob"
)
_WRITES = re.compile(
    r"save|savez(_compressed)?|savetxt|savefig|savemat|imsave|to_(csv|excel|pickle|parquet|json)"
    r"|write_(text|bytes)|tofile|unlink|mkdir"
)
_OBSTACLES = {
    r"eval|exec|compile|sympy\.(sympify|.*parse_expr)": "runs text as code, which needs the sandbox",
    r"get_ipython|subprocess\..*|os\.(system|popen)": "uses IPython or another program",
    r"(unittest\.)?mock\.patch(\..*)?": "patches names, which from outside the sandbox would have no effect",
    r"input|breakpoint": "waits for someone to type",
    r"unittest\.main|doctest\..*|pytest\.main": "starts a test runner of its own",
}


def dotted(function: ast.expr, imports: Mapping[str, Import]) -> str:
    """Such as "numpy.random.seed". What is not a name becomes "?"."""
    match function:
        case ast.Name(name):
            return imports[name].target if name in imports else name
        case ast.Attribute(owner, name):
            return f"{dotted(owner, imports)}.{name}"
    return "?"


def belongs_inside(call: ast.Call, imports: Mapping[str, Import]) -> bool:
    name = dotted(call.func, imports)
    owner, _, last = name.rpartition(".")
    if name in ("__import__", "importlib.import_module"):
        return True
    if _INSIDE_MODULES.match(name) and name.partition(".")[0] in {
        it.module.partition(".")[0] for it in imports.values()
    }:
        return True
    is_library = name == "open" or (bool(owner) and owner not in ("json", "yaml", "tomllib"))
    return is_library and bool(
        _READS.fullmatch(last) or (_WRITES.fullmatch(last) and (call.args or "_" not in last))
    )


def written_path(call: ast.Call) -> str:
    """The file that this call writes, if it names one outright."""
    texts = [each.value if isinstance(each, ast.Constant) else None for each in call.args]
    texts += (
        each.value.value
        for each in call.keywords
        if each.arg == "mode" and isinstance(each.value, ast.Constant)
    )
    last = dotted(call.func, {}).rpartition(".")[2]
    writes = _WRITES.fullmatch(last) or (last == "open" and re.match("[wx]", str(texts[1:2] and texts[1])))
    return texts[0] if writes and texts and isinstance(texts[0], str) else ""


def obstacle(call: ast.Call, imports: Mapping[str, Import]) -> str:
    name = dotted(call.func, imports)
    if isinstance(call.func, ast.Call) and dotted(call.func.func, {}) == "type":
        return "calls a class that the student's code chooses"
    if name.endswith("patch") and call.args and ast.unparse(call.args[0]) == "'sys.stdout'":
        return ""
    return next((why for pattern, why in _OBSTACLES.items() if re.fullmatch(pattern, name)), "")


def gives_nothing(expression: ast.expr, imports: Mapping[str, Import]) -> bool:
    """Whether it is plainly a docstring, a message, an assertion or a drawing."""
    if not isinstance(expression, ast.Call):
        return isinstance(expression, ast.Constant) and isinstance(expression.value, str)
    name = dotted(expression.func, imports)
    return bool(re.search(r"(^|\.)(print$|display$|assert|ok_$|eq_$)|^matplotlib", name))
