"""The example notebook, from `fairmark new` to a student's kernel."""

import os
import shutil
from contextlib import contextmanager

import pytest
from jupyter_client.manager import start_new_kernel
from support.graders import WordedGrader
from support.notebooks import edited, handed_in

from fairmark.authoring.audit.mutation import mutants_of
from fairmark.authoring.audit.run import Options, audit
from fairmark.authoring.build import build
from fairmark.authoring.kit.make import make_kit
from fairmark.core.course import Course
from fairmark.submission.cells.cell import read_cells

pytestmark = pytest.mark.slow

ANSWERS = {
    "typical": "typical = sum(waits) / len(waits)",
    "share": "def share_over(values, limit):\n    return sum(v > limit for v in values) / len(values)\n"
    "typical = 5.5",
    "plot": "plt.scatter(range(31), [share_over(waits, n) for n in range(31)])\n"
    "plt.xlabel('Wait'); plt.ylabel('Share');",
}


@pytest.fixture(scope="module")
def bus(fairmark, tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    assert fairmark("new", "bus", "--notebook", cwd=root).returncode == 0
    toml = root / "graders/bus/assignment.toml"
    toml.write_text(f'{toml.read_text()}kit_url = "{(root / "bus.zip").as_uri()}"\n')
    assignment = Course(root).assignment("bus")
    build(assignment)
    make_kit(assignment, root / "bus.zip")
    return assignment


@contextmanager
def kernel(folder, **variables):
    """Gives a function that runs a cell as JupyterLab does, and gives what it displays."""
    manager, client = start_new_kernel(cwd=str(folder), env=os.environ | variables)

    def run(text, cell_id=None):
        content = {"code": text, "silent": False, "store_history": True, "allow_stdin": False}
        content["stop_on_error"] = False
        request = client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        client.shell_channel.send(request)
        shown = {}
        while True:
            message = client.get_iopub_msg(timeout=300)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                assert message["msg_type"] != "error" or "mistake" in text, message["content"]
                if message["content"].get("execution_state") == "idle":
                    return shown
                shown |= message["content"].get("data", {})
                if message["msg_type"] == "stream":
                    shown["printed"] = shown.get("printed", "") + message["content"]["text"]

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_student_solves_the_example_in_a_kernel(bus, tmp_path):
    shutil.unpack_archive(bus.root / "bus.zip", tmp_path)
    saved = tmp_path / "bus" / "bus.ipynb"
    before, cells = saved.read_bytes(), read_cells(saved.read_bytes())
    checks = {cell.checks[0]: (cell.text, cell.id) for cell in cells if cell.checks}
    with kernel(saved.parent, JPY_SESSION_NAME=str(saved)) as run:
        for cell in cells[1:3]:
            run(cell.text, cell.id)
        run("def share_over(values, limit):\n    return np.mean(np.array(values) >= limit)", "share")
        shown = run(*checks["q2"])
        assert (
            "Is a wait of just the limit" in shown["text/html"]
            and "share_over([0], 0)" in shown["text/plain"]
        )
        for name, text in ANSWERS.items():
            run(text, name)
        assert "3 of 3 checks passed" in run("grader.check_all()", "added")["text/html"]
        assert "There is no question 'q9'" in run("grader.check('q9')", "added")["printed"]
    assert saved.read_bytes() == before  # So what passed was never saved.
    with WordedGrader(bus, 7, confine=None) as grader:
        result = grader.grade(handed_in(edited(cells, **ANSWERS, why="The tail."), "bus.ipynb"))
    assert result.score == 8 and result.checks[-1].answer.numbers == [len(cells)]


def test_a_hosted_notebook_sets_itself_up_and_is_checked_by_its_history(bus, tmp_path):
    cells = read_cells((bus.stubs / "bus.ipynb").read_bytes())
    with kernel(tmp_path) as run:
        for text in (cells[1].text, cells[2].text, "typical = '<b>long</b>'", "typical += '!'"):
            run(text)
        run("typical = a_mistake")
        run("another mistake")
        shown = run('grader.check("q1")')["text/html"]
    assert "mistake" not in shown  # They were seen when they were made.
    assert "0 of 1 check passed" in shown and "&lt;b&gt;long&lt;/b&gt;!" in shown


def test_the_example_passes_its_audit(bus):
    assert [finding for finding in audit(bus, Options(range(1), jobs=1)) if finding.problems] == []


def test_mutants_are_made_of_the_answers_in_cells(bus):
    mutants = list(mutants_of(bus))
    assert {(mutant.function, mutant.question) for mutant in mutants} == {("share_over", "q2")}
    assert any(">= limit" in read_cells(mutant.source.encode())[5].text for mutant in mutants)


def test_the_kit_has_no_answer(bus, tmp_path):
    shutil.unpack_archive(bus.root / "bus.zip", tmp_path)
    kit = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for answer in (
        b"waits.mean()",
        b"np.median(waits)",
        b"pull the mean up",
        b"Share of longer",
        b"test_median",
    ):
        assert answer not in kit
