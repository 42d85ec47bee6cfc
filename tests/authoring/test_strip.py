"""What is left of a grader module in a kit."""

import pytest

from fairmark.authoring.kit.strip import public_sources
from fairmark.core.course import Course
from fairmark.core.errors import GraderError
from fairmark.grading.collect import collect, forget_modules
from fairmark.submission.starter import read_starters

CHECKS = '''
@check("double", points=1)
def test_public(student{fixtures}):
    """Public."""
    {public}


# A SECRET remark.
@check("double", points=1, hidden=True)
def test_SECRET(student{hidden_fixtures}):
    """SECRET title."""
    {hidden}
'''


@pytest.fixture
def strip(toy):
    def run(top, public="pass", hidden="pass", fixtures="", hidden_fixtures="", **siblings):
        assignment = Course(toy).assignment("toy")
        checks = CHECKS.format(
            public=public, hidden=hidden, fixtures=fixtures, hidden_fixtures=hidden_fixtures
        )
        module = f'"""SECRET summary."""\nimport pytest\nfrom fairmark import check\n{top}\n{checks}'
        for name, text in {"test_toy": module, "build": "SECRET = 1", **siblings}.items():
            (assignment.graders / f"{name}.py").write_text(text, encoding="utf-8")
        try:
            found = collect(assignment, read_starters(assignment))
        finally:
            forget_modules(assignment)
        return {path.stem: text for path, text in public_sources(assignment, found).items()}

    return run


FIXTURES = "@pytest.fixture\ndef base(): return 'KEPT'\n@pytest.fixture\ndef rows(base): return base\n"
FIXTURES += "@pytest.fixture\ndef other(): return 'SECRET'"
LISTS = "A = 'KEPT'\nB = 'SECRET'"

CASES = {
    "constants": (LISTS, "A", "B"),
    "one line": ("é = 'KEPT'; B = 'SECRET'; C = 1", "é, C", "B"),
    "helpers": (f"{LISTS}\ndef f(): return A\ndef g(): return f(), B", "f()", "g()"),
    "unused": (LISTS, "A"),
    "a local of the same name": (LISTS, "B = A; print(B)", "B"),
    "a loop's variable": (f"{LISTS}\nC = [B for B in A]", "C", "B"),
    "a loop's source": (f"{LISTS}\nC = [x for x in A]\nD = [x for x in B]\nx = 1", "C, x", "D"),
    "a default": (f"{LISTS}\ndef f(x=A): return x", "f()", "B"),
    "growing lists": ("A = []\nB = []\nA.append('KEPT')\nfor i in (1,): B.append('SECRET')", "A", "B"),
    "growing tables": ("A = {}\nB = {}\nA[1] = 'KEPT'\nB[1] = 'SECRET'", "A", "B"),
    "set-up": ("import random\nrandom.seed('KEPT')\nSECRET = []\nrandom.shuffle(SECRET)", "1", "SECRET"),
    "an assertion": (f"{LISTS}\nassert A != B", "A", "B"),
    "imports": ("from os import sep as KEPT, linesep as SECRET", "KEPT", "SECRET"),
    "a trailing comment": ("A = 'KEPT'  # Unlike SECRET.", "A"),
    "fixtures": (FIXTURES, "pass", "pass", ", rows", ", other"),
}
SIBLINGS = {
    "from": ("from helper import A, B", "A", "B"),
    "alias": ("import helper as h", "h.A", "h.B"),
    "star": ("from helper import *", "A", "B"),
    "inside a check": ("", "from helper import A", "from helper import B"),
    "through another": ("from middle import f", "f()"),
}


def assert_stripped(sources):
    text = "".join(sources.values())
    assert "KEPT" in text
    assert "SECRET" not in text
    assert "def test_public" in text
    for name, source in sources.items():
        compile(source, name, "exec")


@pytest.mark.parametrize("case", CASES)
def test_only_what_public_checks_reach_is_left(strip, case):
    sources = strip(*CASES[case])
    assert_stripped(sources)
    if case != "fixtures":
        exec(f"{sources['test_toy']}\ntest_public(None)", {})


@pytest.mark.parametrize("case", SIBLINGS)
def test_siblings_are_cut_down_too(strip, case):
    assert_stripped(strip(*SIBLINGS[case], helper=LISTS, middle="import helper\ndef f(): return helper.A"))


def test_fixtures_in_conftest(strip):
    assert_stripped(strip("", "pass", "pass", ", rows", ", other", conftest=f"import pytest\n{FIXTURES}"))


def test_a_module_that_only_hidden_checks_import_is_left_out(strip):
    assert set(strip("import helper", "pass", "helper.A", helper=LISTS)) == {"test_toy"}


def test_lines_keep_their_numbers(strip):
    lines = strip("B = [\n1,\n]\nA = 2", "A", "B")["test_toy"].split("\n")
    assert lines[6] == "A = 2"


@pytest.mark.parametrize(
    ("top", "public", "problem"),
    [
        ("A, B = 1, 2", "A", "line 4: only hidden checks use B"),
        ("B = 1", "test_SECRET(student)", "line 13: this check is hidden, but a public check uses"),
    ],
)
def test_what_cannot_be_parted_is_refused(strip, top, public, problem):
    with pytest.raises(GraderError, match=problem):
        strip(top, public, "B")


def test_a_rubric_stays_out_and_lines_keep_their_numbers(strip):
    top = """SECRET_RUBRIC = {"SECRET": 1}
@check("é.txt", points=1, manual=True, rubric=SECRET_RUBRIC)
def test_one():
    "One."
@check("b.txt", rubric={
    "SECRET": 1,  # SECRET
}, points=1, manual=True)
def test_two():
    "Two."
"""
    text = strip(top)["test_toy"]
    assert "SECRET" not in text
    assert text.split("\n")[10] == "def test_two():"
    compile(text, "test_toy.py", "exec")
