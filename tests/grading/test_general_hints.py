"""Hints that need no sample, and causes that are shown."""

import ast
import textwrap

import pytest

from fairmark.grading.slips import slips_in
from fairmark.submission.samples import patched, reference_submission


def graded(grader, patch, *targets):
    submission = patched(reference_submission(grader.assignment), textwrap.dedent(patch))
    checks = grader.grade(submission, lambda check: check.target in targets).checks
    return {check.id.partition("::test_")[2]: check for check in checks}


def counting(*lines):
    return "def countWords(text):\n" + "".join(f"    {line}\n" for line in lines)


START, LOOP, COUNT = "counts = {}", "for word in text.split():", "    counts[word] = counts.get(word, 0) + 1"
WORDS, RESULT = "words = text.split()", "return {word: words.count(word) for word in words}"
PROGRAMS = [
    ("missing_import", "collections", ["return Counter(text.split())"]),
    ("missing_import", "numpy", ["return dict(zip(*np.unique(text.split(), return_counts=True)))"]),
    ("unknown_name", "Did you mean `counts`?", [START, LOOP, COUNT, "return countss"]),
    ("unknown_name", "in the `def`", ["days = {}", "return day"]),
    ("printed_not_returned", "prints", [START, LOOP, COUNT, "print(counts)"]),
    ("printed_not_returned", "prints", [START, LOOP, COUNT, "return print(counts)"]),
    ("no_return", "no `return`", [START, LOOP, COUNT]),
    ("no_return_reached", "its end", [START, LOOP, COUNT, "if counts:", "    return counts"]),
    ("return_inside_the_loop", "toy.py line", [START, LOOP, COUNT, "    return counts", "return counts"]),
    ("discarded_result", "works out", [START, LOOP, "    counts.setdefault(word, 0) + 1", "return counts"]),
    (
        "reset_inside_the_loop",
        "`n`",
        ["n = 0", LOOP, "    n = 0", "    n += 1", "return {'a': n} if n else {}"],
    ),
    ("result_of_a_change_in_place", "`sort`", [WORDS, "words = words.sort()", RESULT]),
    ("shortened_inside_its_loop", "`words`", [WORDS, "for word in words:", "    words.remove(word)", RESULT]),
    ("new_key_updated", "first time", [START, LOOP, "    counts[word] += 1", "return counts"]),
    ("empty_input", "empty", ["return {text.split()[0]: 1}"]),
    ("index_past_the_end", "less one", [WORDS, "[words[i + 1] for i in range(len(words))]", RESULT]),
    ("item_added_as_a_sequence", "single item", ["sizes = []", "sizes += len(text)"]),
    ("function_not_called", "brackets", ["return {word: 1 for word in text.split}"]),
    ("used_before_it_is_set", "no rounds", [LOOP, "    pass", "return {word: 1}"]),
    ("pickle_in_text_mode", "bytes", ["import pickle", "pickle.dump(text, open('cache', 'w'))"]),
]


@pytest.mark.parametrize(("name", "words", "lines"), PROGRAMS, ids=[row[0] for row in PROGRAMS])
def test_a_slip_gets_its_hint(toy_grader, name, words, lines):
    check = graded(toy_grader, counting(*lines), "countWords")["counts"]
    assert check.mistake == name
    assert words in check.hint


@pytest.mark.parametrize(
    "code",
    [
        "for x in xs:\n  if x: return x\nreturn 0",
        "for x in xs:\n  if x: continue\n  return 1",
        "for x in xs: return x",
        "for x in xs:\n  if x:\n    xs.remove(x)\n    break",
        "for x in xs[:]: xs.remove(x)",
        "for x in xs:\n  row = []\n  row.append(x)\n  rows.append(row)\nreturn row",
        "xs = np.append(xs, 1)",
        "thread.join()\nshutil.copy(a, b)\npath.replace(other)\nos.replace(a, b)",
        "try: round(xs)\nexcept TypeError: pass",
    ],
)
def test_sound_idioms_are_no_slips(code):
    assert slips_in(ast.parse(f"def f(xs):\n{textwrap.indent(code, ' ')}").body[0]) == []


def test_a_slip_that_does_no_harm_gets_no_hint(toy_grader):
    check = graded(toy_grader, counting("text.lower()", WORDS, RESULT), "countWords")["counts"]
    assert (check.verdict, check.hint) == ("passed", "")


def test_a_hidden_input_cannot_choose_the_words_of_a_hint(toy_grader):
    patch = "def double(x):\n    return 2 * x if abs(x) < 100 else eval(f'n{x}') + n987654321"
    check = graded(toy_grader, patch, "double")["double_large"]
    assert (check.verdict, check.hint) == ("raised", "")


def test_a_hidden_check_repeats_the_hint_for_the_same_exception(toy_grader):
    checks = graded(toy_grader, "def double(x): return math.prod([2, x])", "double")
    assert checks["double_large"].hint == checks["double"].hint != ""


@pytest.mark.parametrize(
    ("double", "quadruple", "cause"),
    [
        ("x * x", "double(double(x))", "double"),
        ("x + 'x'", "double(double(x))", "double"),
        ("print(2 * x)", "2 * double(x)", "double"),
        ("x * x", "3 * x", ""),
        ("x * x", "double(x) + 1", ""),
        ("x + 'x'", "double(y)", ""),
    ],
)
def test_a_cause_is_named_only_where_it_is_shown(toy_grader, double, quadruple, cause):
    patch = f"def double(x): return {double}\ndef quadruple(x): return {quadruple}"
    check = graded(toy_grader, patch, "quadruple")["quadruple"]
    assert (check.score, check.cause) == (0, cause)


SOLUTION = "def f(x):\n    # BEGIN SOLUTION\n    return [x]\n    # END SOLUTION\n"


def test_an_assert_within_a_key_is_shown(course):
    checks = """
        def only(items):
            assert isinstance(items, list), "It should be a list."
            return items[0]

        @check("f", points=1)
        def test_f(student):
            "It is wrapped."
            expect(student.f(1), [1], key=only)
    """
    [check] = course(SOLUTION, checks)("def f(x): return x").checks
    assert check.message == "f(1) returned 1; expected [1].\nIt should be a list."


def test_the_checks_own_exception_is_not_quoted(course):
    checks = """
        @check("f", points=1)
        def test_f(student):
            "It is wrapped."
            expect(len(student.f(1)), 1)
    """
    [check] = course(SOLUTION, checks)("def f(x): return x").checks
    assert "TypeError" not in check.message
    assert check.failures[0].check_raised.startswith("TypeError")


@pytest.mark.slow
def test_a_time_limit_is_named_with_its_setting(toy, check_toy, toy_source):
    settings = toy / "graders/toy/test_toy.py"
    settings.write_text(
        settings.read_text().replace('"countWords", points=3', '"countWords", points=3, seconds=0.2')
    )
    source = toy_source(counting("import time", "time.sleep(5)"))
    shown = check_toy({"toy.py": source}, "-k", "countWords", course=toy).stdout
    assert "ran past the time limit of 0.2 seconds." in shown
    assert "For staff: the limit is `seconds=` in the @check of test_toy.py::test_counts." in shown
