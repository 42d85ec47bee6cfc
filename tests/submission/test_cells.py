"""The starter of a notebook, and where its questions lie in a student's copy."""

import json
import random
from dataclasses import replace

import nbformat
import pytest
from support.notebooks import cells_of, edited, notebook, stripped, write_assignment

from fairmark.authoring.build import build
from fairmark.core.course import Course
from fairmark.core.errors import GraderError
from fairmark.core.result import Cells, CheckResult
from fairmark.submission.answers import answers_of
from fairmark.submission.cells.cell import Cell
from fairmark.submission.cells.unsaved import Run, as_it_is_now
from fairmark.submission.cells.work import Work
from fairmark.submission.files import Submission
from fairmark.submission.package import Package
from fairmark.submission.starter import read_starters

LAB = """
# %% md id=title
A lab about numbers
# %% id=data
data = [1, 2, 3]
# %% md id=ask1
Set x to the total of the data.
# %% id=a1 question:q1
x = sum(data)  # SOLUTION
# %% md id=ask2
Now let x be the largest item.
# %% id=a2 question:q2
x = max(data)  # SOLUTION
# %% md id=ask3
Explain why they differ.
# %% md id=a3 question:q3 solution
Because.
# %% md id=bye
That is all, thank you.
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("lab"), LAB)


@pytest.fixture(scope="module")
def starter(lab):
    return read_starters(lab)[0].cells


@pytest.fixture
def solved(starter):
    return edited(starter, a1="x = 6", a2="x = 3", a3="One adds.")


def given(tmp_path, text):
    """What students get of a cell."""
    (starter,) = read_starters(write_assignment(tmp_path, text.replace("# %%", "# %% id=it", 1)))
    return next(cell.text for cell in starter.cells if cell.id == "it")


@pytest.mark.parametrize(
    ("solution", "expected"),
    [
        ("x = 41  # SOLUTION\nx", "x = ...\nx"),
        ("a, é = max(41,\n    2), 3  # SOLUTION", "a, é = ..."),
        ("x = 41; y = 41  # SOLUTION\ny = 41  # SOLUTION", "x = ...\ny = ..."),
        ("%%time\nx = 41  # SOLUTION", "%%time\nx = ..."),
        ("%time x = 41  # SOLUTION", "...  # Write your answer here."),
        ("def f():\n    return 41  # SOLUTION", "def f():\n    raise NotImplementedError"),
        ("if a:\n  # BEGIN SOLUTION\n  x = 41\n  # END SOLUTION", "if a:\n  ...  # Write your answer here."),
        (
            "# BEGIN SOLUTION\n# STARTER: if a:\n# STARTER:     x = 0\nx = 41\n# END SOLUTION",
            "if a:\n    x = 0",
        ),
        ("a = 1\n# BEGIN SOLUTION\n# STARTER:\nx = 41\n# END SOLUTION", "a = 1"),
        ("# BEGIN SOLUTION\nx = 41 +\n# END SOLUTION\n!ls", "...  # Write your answer here.\n!ls"),
    ],
)
def test_an_answer_in_code_gives_way_to_a_placeholder(tmp_path, solution, expected):
    assert given(tmp_path, f"# %%\n{solution}") == expected


def test_a_written_answer_gives_way_to_a_placeholder(tmp_path):
    region = "<!-- BEGIN SOLUTION -->\n{}41\n<!-- END SOLUTION -->\n"
    text = f"# %% md\nWhy?\n{region.format('')}How?\n{region.format('<!-- STARTER: Thus: -->' + chr(10))}"
    assert given(tmp_path, text) == "Why?\n*Write your answer here.*\nHow?\nThus:"


@pytest.mark.parametrize(
    "cell",
    [
        "# %%\n### BEGIN SOLUTION\nx = 41\n### END SOLUTION",
        "# %%\n# BEGIN SOLUTION\nx = 41",
        "# %%\nx = 41 +  # SOLUTION",
        "# %%\n# STARTER: x = 0\nx = 41",
        "# %% md\n<!--BEGIN SOLUTION-->\n41\n<!--END SOLUTION-->",
        "# %% md\n<!-- begin solution -->\n41",
        "# %% md\n<!-- BEGIN SOLUTION -->\n41",
        "# %% md\n**SOLUTION:** 41",
        "# %% md\n=== BEGIN MARK SCHEME ===\n41",
        "# %% solutions\nx = 41",
        "# %% staff question:q1\nx = 41",
        "# %% question:a/b\nx = 41  # SOLUTION",
        '# %%\ngrader.check("q1")',
    ],
)
def test_what_might_be_an_unmarked_answer_is_refused(tmp_path, cell):
    with pytest.raises(GraderError, match=r"lab\.ipynb cell 2"):
        read_starters(write_assignment(tmp_path, f"# %%\na = 1\n{cell}"))


def test_no_answer_is_in_an_output_an_attachment_or_metadata(tmp_path):
    assignment = write_assignment(tmp_path, "# %%\nx = 1")
    v4, secret = nbformat.v4, "SECRET"
    output = v4.new_output("stream", text=secret)
    text = "![](attachment:a%20b.png)\n<!-- BEGIN SOLUTION -->\n![](attachment:c.png)\n<!-- END SOLUTION -->"
    pictures = {"a b.png": {"image/png": "GIVEN"}, "c.png": {"image/png": secret}}
    cells = [
        v4.new_code_cell(f"x = '{secret}'  # SOLUTION", outputs=[output], metadata={"tags": [secret]}),
        v4.new_code_cell("x", outputs=[output], metadata={"nbgrader": {"grade_id": "x", "note": secret}}),
        v4.new_code_cell(f"'{secret}'", metadata={"tags": ["Staff"]}),
        v4.new_markdown_cell(text, attachments=pictures, metadata={"user_expressions": [secret]}),
    ]
    solution = v4.new_notebook(cells=cells, metadata={"widgets": {"state": secret}})
    nbformat.write(solution, assignment.solutions / "lab.ipynb")
    (path,) = build(assignment)
    assert secret.lower() not in path.read_text().lower() and "GIVEN" in path.read_text()
    nbformat.validate(json.loads(path.read_text()))
    assert build(assignment) == []


def test_a_cell_keeps_its_id_when_the_solution_changes(tmp_path):
    def id_of_answer(text):
        return next(
            cell.id for cell in read_starters(write_assignment(tmp_path, text))[0].cells if cell.questions
        )

    answer = "# %% question:q1\nx = {}  # SOLUTION\n"
    assert id_of_answer(answer.format(1)) == id_of_answer("# %% md\nNew\n" + answer.format(2))


def test_a_notebook_made_of_a_module_keeps_the_last_comments(tmp_path):
    files = {
        "solutions/w/w.py": "def f():\n    return 1  # SOLUTION\n\n\n"
        "# Set q2.\nq2 = 'b'  # SOLUTION\n\n# Explain.\n",
        "graders/w/assignment.toml": 'title = ""\npoints = 1\nfiles = ["w.py"]\nnotebook = true',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    build(Course(tmp_path).assignment("w"))
    assert nbformat.read(tmp_path / "stubs/w/w.ipynb", 4).cells[-1].source == "# Set q2.\n\n# Explain."


def x_at_ends(cells, starter):
    """The last assignment of x that each of the first two questions sees."""
    work = Work("lab.ipynb", cells, starter)
    seen = ([cell.text for cell in cells[: work.end_of(name)] if "x" in cell.names] for name in ("q1", "q2"))
    return [texts[-1] if texts else None for texts in seen]


@pytest.mark.parametrize("keep", [list, stripped])
def test_questions_are_found_among_added_and_deleted_cells(solved, starter, keep):
    rng = random.Random(1)
    for _ in range(300):
        cells = [cell for cell in solved if "x" in cell.names or rng.random() < 0.7]
        for number in range(rng.randrange(5)):
            added = rng.choice([Cell("code", f"print({number})"), Cell("markdown", "Hm."), Cell("code", "")])
            cells.insert(rng.randrange(len(cells) + 1), added)
        assert x_at_ends(keep(cells), starter) == ["x = 6", "x = 3"], [cell.text[:20] for cell in keep(cells)]


@pytest.mark.parametrize("keep", [list, stripped])
def test_an_answer_may_be_in_an_added_cell(starter, keep):
    cells = edited(starter, a1=["x = ...", "x = 5", 'grader.check("q1")', "x = 6"], a2=["y = 3", "x = y"])
    assert x_at_ends(keep(cells), starter) == ["x = 6", "x = y"]


@pytest.mark.parametrize("keep", [list, stripped])
def test_questions_may_change_places(solved, starter, keep):
    assert [cell.id for cell in solved[3:5]] == ["ask1", "a1"]
    cells = [*solved[:3], *solved[6:9], *solved[3:6], *solved[9:]]
    assert x_at_ends(keep(cells), starter) == ["x = 6", "x = 3"]


def test_a_moved_answer_takes_its_question_with_it(solved, starter):
    assert x_at_ends([*solved[:4], *solved[5:], solved[4]], starter) == ["x = 6", "x = 3"]


def test_a_deleted_answer_is_not_taken_from_the_next_question(solved, starter):
    assert x_at_ends(stripped(edited(solved, a1=None)), starter) == [None, "x = 3"]


def test_checks_gathered_at_the_end_do_not_move_the_questions(solved, starter):
    cells = sorted(solved, key=lambda cell: bool(cell.checks))
    assert x_at_ends(cells, starter) == ["x = 6", "x = 3"]


def test_a_notebook_written_from_nothing_is_run_whole(starter):
    work = Work("lab.ipynb", cells_of("# %%\nimport os\n# %%\na = 1\n# %%\nb = 2"), starter)
    assert set(work.end_numbers.values()) == {3}


@pytest.mark.parametrize("keep", [list, stripped])
def test_a_written_answer_reaches_the_marker(solved, starter, keep):
    def texts(cells):
        cells = keep(cells)
        answer = Cells("lab.ipynb", Work("lab.ipynb", cells, starter).answer_numbers("q3"))
        check = CheckResult(
            id="", title="", target="q3", verdict="manual", score=0, max_score=1, answer=answer
        )
        return [each.text for each in answers_of(check, {"lab.ipynb": notebook(cells)})]

    assert texts(starter) == []
    assert texts(solved) == ["One adds."]
    assert texts(edited(starter, a3=["*Write your answer here.*", "# It adds."])) == ["# It adds."]
    assert texts(edited(starter, a3=None, ask3=["Explain why they differ.", "# Adds"])) == ["# Adds"]
    assert texts(edited(starter, ask3="Explain why they differ.\nOne adds.")) == [
        "Explain why they differ.\nOne adds."
    ]


def chosen(lab, files):
    package = Package(Submission(files), read_starters(lab), lab.settings)
    return [work.path for work in package.works.values()], package.unread


def test_the_notebook_with_the_work_is_graded(lab, starter, solved):
    other = notebook("# %%\nx = 'scratch'")
    files = {"lab.ipynb": notebook(starter), "a/lab-Copy1.ipynb": notebook(solved), "Untitled.ipynb": other}
    assert chosen(lab, files) == (["a/lab-Copy1.ipynb"], [])
    earlier = notebook(edited(starter, a1="x = 5"))
    assert chosen(lab, {"old.ipynb": earlier, "new.ipynb": notebook(solved)}) == (["new.ipynb"], [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_notebook_that_an_editor_has_saved_anew_is_read(lab, solved, encoding):
    text = json.dumps(json.loads(notebook(edited(solved, a3="Voilà"))), ensure_ascii=False)
    package = Package(Submission({"lab.ipynb": text.encode(encoding)}), read_starters(lab), lab.settings)
    assert package.works["lab.ipynb"].additions[-1] == "Voilà"


def test_a_person_decides_between_rival_notebooks(lab, solved):
    files = {"a.ipynb": notebook(solved), "b.ipynb": notebook(edited(solved, a1="x = 7"))}
    assert "answered differently" in chosen(lab, files)[1][0]


@pytest.mark.parametrize(
    "files", [{"lab.ipynb": b'{"cells": ['}, {"lab.py": b"x = 6\n"}, {"lab.html": b"<p>x = 6"}]
)
def test_work_that_is_no_notebook_waits_for_a_person(lab, files):
    works, doubts = chosen(lab, files)
    assert not works and next(iter(files)) in doubts[0]


def now(saved, *runs, version=1):
    cells, _ = as_it_is_now(saved, version, [Run(text, name, 1) for name, text in runs])
    return [cell.text for cell in cells if cell.is_code and cell.text and "skip-execution" not in cell.tags]


def test_cells_that_were_run_since_the_save_replace_the_saved_ones(starter):
    check1, check2 = ((cell.id, cell.text) for cell in starter if cell.checks)
    runs = [("a1", "x = 5"), check2, ("new", "x += 1"), check1, ("data", ""), ("a2", "x = 3"), ("z", "x = 0")]
    runs += [("a1", "x = 4"), check1]
    assert now(starter, *runs) == ["x = 4", "x += 1", check1[1], "x = 3", "x = 0", check2[1]]
    later = [replace(cell, text="x = 6") if cell.id == "a1" else cell for cell in starter]
    assert now(later, *runs, version=2)[1] == "x = 6"
