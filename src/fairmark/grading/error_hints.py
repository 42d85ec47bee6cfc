"""Says in a beginner's words what an exception means, where its message and its line leave no doubt."""

import ast
import difflib
import re
import sys
from contextlib import suppress
from typing import NamedTuple

from fairmark.core.result import Trouble
from fairmark.grading.records import Hint
from fairmark.grading.slips import own_nodes

_LIBRARIES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"} | {
    name: name for name in (*sys.stdlib_module_names, "numpy", "pandas", "nltk", "scipy", "sklearn", "torch")
}
_MEMBERS = {
    name: module
    for module, names in {
        "collections": "Counter defaultdict OrderedDict deque namedtuple",
        "itertools": "pairwise combinations permutations",
        "math": "log log2 exp sqrt ceil floor",
        "random": "choice choices randint randrange shuffle",
        "pathlib": "Path",
        "fractions": "Fraction",
    }.items()
    for name in names.split()
}
_KEYWORDS = {"true": "True", "false": "False", "none": "None", "null": "None"}


class _Rule(NamedTuple):
    name: str
    error: str  # A pattern for the exception, as in "TypeError: its text".
    code: str  # A pattern for the line that raised it.
    words: str


_RULES = [
    _Rule(
        "pickle_in_text_mode",
        r"must be str, not bytes|bytes-like object is required, not 'str'|UnicodeDecodeError",
        r"pickle|\bdump\(",
        "A pickle is bytes, not text. In which mode is its file opened?",
    ),
    _Rule(
        "item_added_as_a_sequence",
        r"'(int|float|bool)' object is not iterable"
        r"|can only concatenate (list|tuple) \(not \"(int|float|str)\"",
        r"^(?!for |while |(el)?if )(?!.*\b(list|tuple|set|sum|in)\b).*(\+|\.extend\()",
        "`+`, `+=` and `extend` join one sequence to another. How do you add a single item?",
    ),
    _Rule(
        "function_not_called",
        r"'(builtin_function_or_method|method|function)' object"
        r"|of type '(builtin_function_or_method|method)'",
        "",
        "A function is used here as if it were a value. Round brackets call it: are they missing?",
    ),
    _Rule(
        "type_for_a_variable",
        r"'type' object is not (iterable|subscriptable)|of type 'type'",
        r"\b(list|tuple|dict|set|str)\b(?!\()",
        "A name on this line, such as `list`, is one of Python's types. What is your own variable called?",
    ),
    _Rule(
        "value_called",
        r"'(list|tuple|dict|set|str|int|float)' object is not callable",
        "",
        "Round brackets call something here that is no function. Should they be square, "
        "or has a variable taken a function's name?",
    ),
    _Rule(
        "float_for_an_integer",
        r"indices must be integers.*(float|__index__)|'float' object cannot be interpreted as an integer",
        "",
        "A position or a count must be an int. `/` and any arithmetic with a float give a float.",
    ),
    _Rule(
        "item_for_a_position",
        r"(list|tuple) indices must be integers or slices, not (str|tuple|list)",
        r"^(?!.*\[[^]]*,)",
        "What is in the square brackets: a position, or an item? A `for` over a list gives its items.",
    ),
    _Rule(
        "tuple_or_string_changed",
        r"'(tuple|str)' object (has no attribute '(append|extend|insert|remove|pop|sort)'|does.* item)",
        "",
        "A tuple or a string cannot be changed. Could you use a list, or build a new value?",
    ),
    _Rule(
        "list_as_a_key",
        r"unhashable type: 'list'",
        "",
        "A list cannot be a dict's key, or be in a set. Which kind of sequence can?",
    ),
    _Rule(
        "new_key_updated",
        r"KeyError",
        r"^[\w.]+(\[[^]]+\])+( ?\+= ?1$|\.append\(\w+\)$)",
        "The first time that a key turns up, what is there to add to?",
    ),
    _Rule(
        "logarithm_of_zero",
        r"math domain error|expected a positive input",
        r"^(?!.*sqrt).*\blog",
        "Only a number above 0 has a logarithm. Can this one be 0, or be a logarithm already?",
    ),
    _Rule(
        "no_such_file",
        r"FileNotFoundError",
        "",
        "Is there a file of just this name when the line runs? Compare its name and folder with the handout.",
    ),
    _Rule(
        "used_before_it_is_set",
        r"UnboundLocalError",
        "",
        "The function sets this variable somewhere, but for this call no such line has run yet. "
        "Did a loop have no rounds, was a branch skipped, or does the line come too late?",
    ),
    _Rule(
        "none_for_a_value",
        r"'NoneType'",
        "",
        "Something on this line is None. That is what you get from a function that reaches no `return`, "
        "and from methods such as `append`, `remove` and `sort`, which change their list.",
    ),
]
_EMPTY = Hint("empty_input", "This call has an empty argument. Can this line work when there are no items?")
_PAST_THE_END = Hint(
    "index_past_the_end",
    "The last position of a sequence is its length less one. How far can the index on this line go?",
)


def error_hint(trouble: Trouble, call: str, function: ast.FunctionDef | None) -> Hint | None:
    """`function` holds the line that raised. A hint quotes only names that are on that line."""
    if trouble.where is None or trouble.origin:
        return None
    code = trouble.where.text.partition("  #")[0]
    if unknown := re.search(r"NameError: name '(\w+)' is not defined", trouble.what):
        return _unknown_name(unknown[1], code, function) if unknown[1] in re.findall(r"\w+", code) else None
    is_index = re.search(r"IndexError: (list|tuple|string) (assignment )?index out of range", trouble.what)
    if (is_index or re.search(r"(min|max)\(\) .*empty", trouble.what)) and _has_empty_argument(call):
        return _EMPTY
    if is_index and re.search(r"\[[^]]*[A-Za-z]", code):
        return _PAST_THE_END
    rules = (rule for rule in _RULES if re.search(rule.error, trouble.what) and re.search(rule.code, code))
    return next((Hint(rule.name, rule.words) for rule in rules), None)


def _has_empty_argument(call: str) -> bool:
    with suppress(SyntaxError, ValueError, RecursionError):  # A long call has been cut short.
        match ast.parse(call, mode="eval").body:
            case ast.Call(args=arguments):
                return any(ast.unparse(argument) in ("[]", "()", "''") for argument in arguments)
    return False


def _unknown_name(name: str, code: str, function: ast.FunctionDef | None) -> Hint:
    if name in _LIBRARIES and re.search(rf"\b{name}\.", code) and not _near(name, function):
        what = "a module" if _LIBRARIES[name] == name else f"the usual name for the module {_LIBRARIES[name]}"
        return Hint("missing_import", f"`{name}` is {what}. Does your file import it?")
    if name in _MEMBERS and re.search(rf"\b{name}\(", code):
        return Hint(
            "missing_import", f"`{name}` is in the module {_MEMBERS[name]}. Is it imported from there?"
        )
    if name in _KEYWORDS:
        return Hint("unknown_name", f"Python spells it `{_KEYWORDS[name]}`.")
    words = f"Nothing has been given the name `{name}` where this line runs."
    if near := _near(name, function):
        return Hint("unknown_name", f"{words} Did you mean `{near}`?")
    return Hint("unknown_name", f"{words} Is it set, and spelt alike, in the `def` or on an earlier line?")


def _near(name: str, function: ast.FunctionDef | None) -> str:
    """A name of the function's own that `name` may be a misspelling of."""
    nodes = list(own_nodes(function)) if function else []
    known = {node.arg for node in nodes if isinstance(node, ast.arg)}
    known |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    # Short names, such as `day` and `days`, are alike by chance.
    known = {other[:100] for other in known if min(len(other), len(name)) >= 5} - {name}
    close = difflib.get_close_matches(name, sorted(known), n=2, cutoff=0.85)
    return close[0] if len(close) == 1 else ""
