"""`fairmark grade`, through the real command."""

import json
import os
import shutil
import signal
import sys

import pytest
from support.classes import (
    PRESENCE,
    SQUARES,
    column,
    hand_in,
    has_results,
    results,
    slow_class,
    started,
    wait_until,
)
from support.downloads import as_zip, zipped

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def subs(tmp_path):
    return tmp_path / "subs"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def words(toy, subs, out):
    return ["grade", "toy", subs, "--out", out, "--course", toy, "--jobs", 2]


@pytest.fixture
def grade(fairmark, words):
    def run(*args, status=0, **options):
        process = fairmark(*words, *args, **options)
        assert process.returncode == status, process.stdout + process.stderr
        assert "Traceback" not in process.stderr
        return process.stdout + process.stderr

    return run


@pytest.fixture
def trio(subs, toy_source):
    return hand_in(subs, {"a": toy_source(), "b": toy_source(SQUARES), "c": toy_source(PRESENCE)})


def versions(out):
    return {path.name: path.stat().st_mtime_ns for path in (*out.glob("results/*"), *out.glob("feedback/*"))}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_every_student_gets_a_row_and_a_page(grade, trio, out, toy_source):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1}
    cells = [cell | {"source": source} for source in ("%matplotlib inline", toy_source())]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    (trio / "d.ipynb").write_text(json.dumps(notebook))
    (trio / "empty").mkdir()
    (trio / "unsafe.zip").write_bytes(zipped({"../toy.py": toy_source()}))
    (trio / "rubric.pdf").touch()
    (trio / "a" / "essay.txt").write_text("It doubles, since 2 < 3.")
    hand_in(trio, {"=1+1": "def double(x:", "007": toy_source()})
    said = grade()
    scores = {"007": "10", "'=1+1": "0", "a": "10", "b": "5", "c": "7", "d": "10", "empty": "0", "unsafe": ""}
    assert column(out, "score") == scores
    assert column(out, "status") == dict.fromkeys(scores, "needs_marks") | {"unsafe": "refused"}
    assert "rubric.pdf" in said
    assert "leads out of the submission" in said
    pages = {path.stem: path.read_text(encoding="utf-8") for path in out.glob("feedback/*")}
    assert len(pages) == 8
    assert "It doubles, since 2 &lt; 3." in pages["a"]
    assert pages["d"].index("%matplotlib inline") < pages["d"].index("Cell 2")
    assert "Is a square the same as a double?" in pages["b"]
    # The hidden check's input, the solution's line and the seed are for the instructor alone.
    assert "987654321" in (out / "results/b.json").read_text()
    for secret in ("987654321", "2 * x", str(results(out)["b"]["seed"])):
        assert secret not in pages["b"]


@pytest.mark.slow
def test_a_rerun_grades_only_what_changed_and_says_why(grade, trio, toy, out, toy_source):
    grade()
    before = versions(out)
    said = grade(env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "; 0 graded now, 3 unchanged" in said
    assert "fairmark.classroom.run" in said
    assert "pytest" not in said.split()
    assert versions(out) == before

    hand_in(trio, {"b": toy_source(), "new": toy_source()})
    said = grade()
    assert "b: 5 -> 10. Changed: the submission. Moved: double, quadruple." in said
    assert {name for name, _ in versions(out).items() - before.items()} == {
        f"{student}.{kind}" for student in ("b", "new") for kind in ("json", "html")
    }

    edit(toy / "graders/toy/test_toy.py", '"countWords", points=3', '"countWords", points=2.5')
    edit(toy / "data/toy/words.txt", "not", "else")
    said = grade()
    assert "Scores that moved (3)" in said  # c had none of those points to lose.
    assert "Changed since the last run: the grader (for 4), the data (for 4)." in said
    assert "a: 10 -> 9.5. Changed: the grader, the data. Moved: countWords." in said
    assert len((out / "changes.log").read_text().splitlines()) == 4


@pytest.mark.slow
def test_the_seed_is_drawn_once_and_can_be_replaced(grade, trio, out, tmp_path):
    said = grade()
    seed = json.loads((out / "run.json").read_bytes())["seed"]
    assert str(seed) not in said
    (out / "run.json").write_text("{")
    assert "; 0 graded now" in grade()
    grade("--out", tmp_path / "other")
    assert results(tmp_path / "other")["a"]["seed"] != seed == results(out)["a"]["seed"]
    grade("--out", tmp_path / "other", "--seed", seed, "--jobs", 1)
    assert json.loads((tmp_path / "other/run.json").read_bytes())["seed"] == seed
    assert results(tmp_path / "other") == results(out)


@pytest.mark.slow
def test_marks_and_the_deadline_reach_the_pages_without_regrading(fairmark, grade, subs, out, toy_source):
    files = {
        f"toy_{name}_attempt_2031-03-0{day}-10-00-00_toy.py": toy_source()
        for name, day in {"early": 4, "late": 6, "spared": 6}.items()
    }
    as_zip(subs.parent, files).rename(subs)
    grade("--deadline", "2031-03-04", "--timezone", "UTC", "--late-penalty", 25)
    assert column(out, "score") == {"early": "10", "late": "4", "spared": "4"}
    header = "student,[test_toy.py::test_essay],override,extension,comment"
    marks = f"{header}\nearly,,,,\nlate,2,,,\nspared,1,,2,Ill\n"
    (out / "marks.csv").write_text(marks)
    assert "; 0 graded now" in grade()
    assert (out / "marks.csv").read_text() == marks
    assert column(out, "raw") == {"early": "10", "late": "12", "spared": "11"}
    assert column(out, "penalty") == {"early": "0", "late": "6", "spared": "0"}
    assert column(out, "status") == {"early": "needs_marks", "late": "graded", "spared": "graded"}
    assert "</b> Ill" in (out / "feedback/spared.html").read_text()
    fairmark("export", out, "--to", "blackboard", "--out", out / "upload.csv")
    assert '"late","6"' in (out / "upload.csv").read_text(encoding="utf-8-sig")


@pytest.mark.slow
def test_a_fault_of_the_grader_is_no_score_and_is_tried_again(grade, trio, toy, out):
    fault = '    import os\n\n    assert not os.environ.get("FAULT")\n    assert student.quadruple(3)'
    edit(toy / "graders/toy/test_toy.py", "    assert student.quadruple(3)", fault)
    grade(env={"FAULT": "1"}, status=2)
    assert set(column(out, "status").values()) == {"grader_error"}
    assert set(column(out, "score").values()) == {""}
    assert "not a zero" in (out / "feedback/a.html").read_text()
    assert "a: no score -> 10. The grader failed last time." in grade()


@pytest.mark.slow
def test_damaged_files_are_made_again(grade, trio, out):
    grade()
    whole = {path: path.read_bytes() for path in (*out.glob("results/*"), *out.glob("feedback/*"))}
    (out / "results/a.json").write_bytes(whole[out / "results/a.json"][:100])
    (out / "feedback/b.html").write_bytes(whole[out / "feedback/b.html"].replace(b"Hint", b"\0" * 4))
    (out / "feedback/c.html").unlink()
    for path in out.glob(".fairmark/**/*.*"):
        path.write_bytes(b"")
    assert "; 1 graded now" in grade()
    assert {path: path.read_bytes() for path in whole} == whole


@pytest.mark.slow
def test_a_late_only_download_and_a_held_result(grade, toy, subs, out, toy_source):
    with (toy / "graders/toy/test_toy.py").open("a") as grader:
        grader.write(
            '\n@check("double", points=1, extra=True)\ndef test_honest(student):\n    """It is no table."""\n'
            "    from fairmark import hold_for_review\n\n"
            '    if student.double(3) != 6:\n        hold_for_review("It looks like a table.")\n'
        )
    as_zip(subs.parent, {"toy_a_attempt_2031-03-06-10-00-00_toy.py": toy_source()}).rename(subs)
    grade("--deadline", "2031-03-04", "--timezone", "UTC", "--late-penalty", 25)
    (out / "marks.csv").write_text("student,test_essay,override,extension\na,2,,\n")
    subs.unlink()
    hand_in(subs, {"b": toy_source(SQUARES), "c": toy_source()})
    for _ in range(2):
        said = grade()
        assert "b: double: It looks like a table." in said
        assert "without a time of handing in: b, c." in said
        assert column(out, "score") == {"a": "7", "b": "", "c": "11"}
        assert column(out, "status") == {"a": "graded", "b": "held", "c": "needs_marks"}
    assert "like a table" not in (out / "feedback/b.html").read_text()


def test_a_student_who_is_dropped_or_is_refused_keeps_no_stale_score(grade, trio, out):
    grade()
    shutil.rmtree(trio / "a")
    (trio / "b" / "more.zip").write_bytes(zipped({"../x.py": ""}))
    said = grade("--drop-absent")
    assert column(out, "score") == {"b": "", "c": "7"}
    assert list(results(out)) == ["c"]
    assert json.loads((out / "removed/a.json").read_bytes())["score"] == 10
    assert "b: 5 -> no score." in said
    assert "No longer in the download" in said


@posix
@pytest.mark.slow
@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_a_stopped_run_resumes(grade, words, subs, out, tmp_path, toy_source, how):
    scores = slow_class(subs, toy_source, 14)
    # The sandboxes' folders, which a killed run cannot remove, go with the test's.
    with started("fairmark", *words, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        wait_until(has_results(out, 3))
        if how == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        said = "".join(process.communicate(timeout=30))
    if how == "ctrl-c":
        assert process.returncode == 130
        assert "The same command goes on" in said
        assert "Traceback" not in said
    done = len(results(out))
    assert column(out, "status").keys() == scores.keys()
    assert "not_graded" in column(out, "status").values()
    assert f"{14 - done} graded now, {done} unchanged" in grade()
    assert column(out, "score") == scores
    assert len(list(out.glob("feedback/*"))) == 14


@posix
@pytest.mark.slow
def test_a_killed_rerun_exports_nothing_stale_and_still_says_what_moved(
    grade, words, subs, out, tmp_path, toy_source
):
    hand_in(subs, {f"s{index:02}": toy_source("def flip(p):\n    return 'H'") for index in range(9)})
    grade()
    slow_class(subs, toy_source, 9)
    with started("fairmark", *words, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        wait_until(lambda: len(list(out.glob(".fairmark/previous/*"))) == 9)
        wait_until(has_results(out, 1))
        process.kill()
    assert '"score"' not in (out / "roll.json").read_text()
    assert "Scores that moved (9)" in grade()


@posix
@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_loses_nothing(grade, words, trio, out, toy_source):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, resource.RLIM_INFINITY))

    hand_in(trio, {"b": toy_source(SQUARES) + "# " + "<" * 60_000})  # Its page is four times the size.
    with started("fairmark", *words, "--jobs", 1, preexec_fn=limit_file_size) as process:
        said = "".join(process.communicate(timeout=60))
    assert process.returncode == 2
    assert f"There is no room for {out}/feedback/b.html" in said
    assert [path.name for path in out.glob("feedback/*")] == ["a.html"]
    assert column(out, "score") == {"a": "10", "b": "", "c": ""}
    assert "; 1 graded now, 2 unchanged" in grade()
    assert column(out, "score") == {"a": "10", "b": "5", "c": "7"}
    assert "&lt;" * 60_000 in (out / "feedback/b.html").read_text()


@posix
@pytest.mark.slow
def test_a_second_run_on_one_folder_is_turned_away(grade, words, subs, out, toy_source):
    scores = slow_class(subs, toy_source, 4)
    with started("fairmark", *words) as first:
        wait_until((out / "run.json").exists)
        first.send_signal(signal.SIGSTOP)
        assert "Another run is writing" in grade("--seed", 1, status=2)
        first.send_signal(signal.SIGCONT)
        assert first.wait(timeout=60) == 0
    assert column(out, "score") == scores
    assert json.loads((out / "run.json").read_bytes())["seed"] != 1


def test_a_course_or_the_output_among_the_submissions_is_passed_over(fairmark, toy, toy_source):
    inner, out = shutil.copytree(toy, toy / "class" / "a"), toy / "class" / "graded"
    edit(inner / "graders/toy/assignment.toml", "A toy", "Not the course")
    hand_in(toy / "class", {"a": toy_source(SQUARES), "b": toy_source()})
    for count in (2, 0):
        process = fairmark("grade", "toy", "..", "--out", out, cwd=inner)
        assert process.stdout.startswith(f"A toy: 2 students; {count} graded now")
    assert column(out, "score") == {"a": "5", "b": "10"}


@pytest.mark.parametrize(
    ("place", "file", "complaint"),
    [
        ("subs", "", "is among the submissions"),
        ("subs/a", "", "is among the submissions"),
        ("subs/a/out", "", "is among the submissions"),
        ("subs/a/toy.py", "", "is a file"),
        ("mine", "grades.csv", "would be overwritten"),
        ("mine", "run.json", "holds the grades of other"),
    ],
)
def test_a_wrong_output_folder_is_refused(grade, trio, tmp_path, place, file, complaint):
    text = '{"assignment": "other", "seed": 1}'
    if file:
        (tmp_path / place).mkdir()
        (tmp_path / place / file).write_text(text)
    assert complaint in grade("--out", tmp_path / place, status=2)
    assert not file or (tmp_path / place / file).read_text() == text


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--jobs", "0"], "1 or more"),
        (["--seed", "abc"], "not a whole number"),
        (["--deadline", "soon"], "is not a date"),
        (["--cluster", "tcp://127.0.0.1:1"], "--jobs has no effect"),
    ],
)
def test_a_wrong_option_is_named(grade, trio, args, complaint):
    assert complaint in grade(*args, status=2)


@posix
def test_a_terminal_gets_a_progress_bar(words, trio):
    screen, terminal = os.openpty()
    with started(
        "fairmark", *words, "--no-sandbox", stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as run:
        assert run.wait(timeout=60) == 0
    os.set_blocking(screen, False)
    shown = os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)
    assert b"0/3" in shown
    assert b"3/3" in shown
