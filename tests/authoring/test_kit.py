"""`fairmark handout`, and the kit as a student uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, TOY
from support.graders import WordedGrader
from support.leaks import leaks, secrets

from fairmark.authoring.build import build
from fairmark.authoring.kit.make import make_kit
from fairmark.core.course import Course
from fairmark.core.errors import FairmarkError
from fairmark.grading.records import dump_recording, load_recording
from fairmark.submission.samples import mistake_samples, reference_submission

pytestmark = pytest.mark.slow
RECORDING = ".fairmark/course/graders/toy/recording.bin"


@pytest.fixture(scope="module")
def toy_kit(fairmark, tmp_path_factory):
    out = tmp_path_factory.mktemp("kit") / "toy.zip"
    process = fairmark("handout", "toy", "--course", TOY, "--out", out)
    assert process.returncode == 0, process.stderr
    assert "5 public checks and without 1 hidden one" in process.stdout
    return out


@pytest.fixture
def kit(toy_kit, tmp_path):
    shutil.unpack_archive(toy_kit, tmp_path / "José's work")
    return tmp_path / "José's work" / "toy"


def test_the_kit_has_no_marking_app(kit):
    assert not (kit / ".fairmark" / "engine" / "fairmark" / "marking").exists()
    assert "flask" not in (kit / ".fairmark" / "pins.txt").read_text()


def student(kit, *words, python=sys.executable, cwd=None, env=None):
    command = [python, kit / "check.py", *words]
    environment = os.environ | (env or {})
    return subprocess.run(
        command, cwd=cwd or kit, env=environment, capture_output=True, encoding="utf-8", timeout=900
    )


def test_a_student_solves_the_kit(kit, toy_source):
    assert {path.name for path in kit.iterdir()} == {
        *("README.md", "CHECKING.md", "check.py", "toy.py", "words.txt", ".fairmark")
    }
    (kit / "toy.py").write_text(toy_source())
    (kit / "json.py").write_text("raise SystemExit('This is not the json that Python comes with.')")
    process = student(kit, cwd=kit.parent)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "Score: 9 of 11" in process.stdout
    assert "1 hidden check worth 1 more" in process.stdout
    assert "Note" not in process.stdout
    engine = kit / ".fairmark/engine/fairmark/cli/check.py"
    engine.write_text("raise SystemExit('The kit runs its own engine.')")
    assert "its own engine" in student(kit).stderr


def test_a_student_runs_their_own_file(kit):
    program = "import os, sys; print(open('words.txt').read(), os.environ['NLTK_DATA'], sys.argv[1]); exit(3)"
    (kit / "mine.py").write_text(program)
    process = student(kit, "run", "toy/mine.py", "--help", cwd=kit.parent)
    assert process.stdout == f"to be or not to be\n {kit.resolve() / 'nltk_data'} --help\n"
    assert process.returncode == 3


def test_a_kit_without_its_hidden_folder_says_so(kit):
    shutil.rmtree(kit / ".fairmark")
    assert "The hidden folder .fairmark is missing" in student(kit).stderr


def test_the_command_gives_the_same_feedback_in_kit_and_course(kit, check_toy, toy_source, unhurried):
    source = toy_source("def double(x):\n    return x ** 2\ndef flip(p):\n    return random.choice('TH')")
    (kit / "toy.py").write_text(source)
    assert student(kit, "--json", "result.json").returncode == 1
    in_kit = json.loads((kit / "result.json").read_bytes())["checks"]
    in_course = [check for check in check_toy({"toy.py": source}).result["checks"] if not check["hidden"]]
    for check in (check for check in in_course if check["location_is_private"]):
        check |= {"location": None, "location_text": "", "location_is_private": False}
    for_staff = {"mistake": "", "repair": "", "repair_points": 0}
    assert [check | for_staff for check in in_kit] == [check | for_staff for check in in_course]
    assert {"Is a square the same as a double?", "Does p change anything?"} <= {c["hint"] for c in in_kit}


def feedback(assignment, programs):
    with WordedGrader(assignment, 0, confine=None) as grader:
        for submission, target in programs:
            result = grader.grade(submission, lambda c, t=target: not c.hidden and t in (c.target, None))
            yield [
                (check.id, check.verdict, check.score, check.message, check.hint) for check in result.checks
            ]


def assert_same_feedback(assignment, kit):
    programs = [(sample.submission, sample.target) for sample in mistake_samples(assignment)]
    programs.append((reference_submission(assignment), None))
    in_kit = list(feedback(Course(kit.resolve() / ".fairmark/course").assignment(assignment.name), programs))
    assert in_kit == list(feedback(assignment, programs))
    assert any(hint for checks in in_kit for *_, hint in checks)


def test_every_mistake_gets_the_same_call_and_hint_in_kit_and_course(kit):
    assert_same_feedback(Course(TOY).assignment("toy"), kit)


@pytest.mark.long
@pytest.mark.parametrize("name", Course(ROOT).names)
def test_whole_kits_give_the_courses_feedback_and_no_answers(name, tmp_path):
    assignment = Course(ROOT).assignment(name)
    make_kit(assignment, tmp_path / "kit")
    assert list(leaks(assignment, tmp_path / "kit")) == []
    assert_same_feedback(assignment, tmp_path / "kit")


@pytest.mark.parametrize("name", Course(ROOT).names)
def test_no_kit_leaks(name, tmp_path):
    """Running the samples is most of the time that a kit takes, so only the long test runs them all."""

    def most_samples(folder, names):
        return sorted(names)[{"mistakes": 2, "correct": 0}.get(Path(folder).name, len(names)) :]

    for folder in ("solutions", "stubs", "graders", "fixtures", "data"):
        shutil.copytree(ROOT / folder, tmp_path / "course" / folder, ignore=most_samples)
    make_kit(Course(tmp_path / "course").assignment(name), tmp_path / "kit")
    assignment = Course(ROOT).assignment(name)
    assert all(secrets(assignment)[kind] for kind in ("solution", "hidden check", "sample"))
    assert list(leaks(assignment, tmp_path / "kit")) == []


def plant_in_a_zip(kit, text):
    with zipfile.ZipFile(kit / "data.bin", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes", text)


def plant_in_the_recording(kit, text):
    recording = load_recording((kit / RECORDING).read_bytes())
    recording["test_toy.py::test_double"].cases[0].tape.append((b"", json.dumps(text).encode()))
    (kit / RECORDING).write_bytes(dump_recording(recording))


@pytest.mark.parametrize("plant", [plant_in_a_zip, plant_in_the_recording])
def test_the_search_finds_planted_leaks(kit, toy, plant):
    (toy / "fixtures/toy/held_out.csv").write_text("label,text\n1,A review that no student has ever seen.\n")
    assignment = Course(toy).assignment("toy")
    assert list(leaks(assignment, kit)) == []
    files = ["solutions/toy/toy.py", "graders/toy/test_toy.py", "fixtures/toy/mistakes/presence.py"]
    plant(kit, "".join((toy / name).read_text() for name in [*files, "fixtures/toy/held_out.csv"]))
    assert {kind for kind, _ in leaks(assignment, kit)} == {
        "solution",
        "hidden check",
        "sample",
        "held-out row",
    }


def test_the_search_finds_names_helpers_and_files(kit, toy_grader):
    toy_grader.prepare()
    (kit / RECORDING).write_bytes(dump_recording(toy_grader.recorder.recording))
    (kit / RECORDING).with_name("spare.py").write_text("def answer():\n    return 42\n")
    (kit / "toy.pyc").touch()
    found = {kind for kind, _ in leaks(toy_grader.assignment, kit)}
    assert found == {"mistake's name", "unused helper", "file"}


GRADER, TOML = "graders/toy/test_toy.py", "graders/toy/assignment.toml"
STRAY = r"test_toy.py line \d+: what test_toy.py::test_double asks the reference depends on"
PUBLIC = 'points = 12\npublic = ["{}"]'
REFUSALS = {
    "stray": (GRADER, "(x), reference.double(x))", "(x), reference.double(student.double(x) // 2))", STRAY),
    "stray for a correct sample": (
        GRADER,
        "expect(student.countWords(text), reference.countWords(text))",
        "expect(student.countWords(text), reference.countWords(text)); "
        "reference.double(int('Counter' in names_used(student.countWords)))",
        "what test_toy.py::test_counts asks the reference depends on",
    ),
    "private file": (
        GRADER,
        'test_quadruple(student, seed):\n    """A number is quadrupled."""',
        "test_quadruple(student, seed, course):\n    'Reads.'\n"
        "    (course / 'stubs/toy/README.md').read_text()",
        r"(?s)test_toy.py line \d+: .*only the files under `provides` and `public`",
    ),
    "public solution": (TOML, "points = 12", PUBLIC.format("solutions"), "would give students .*toy.py"),
    "public mistakes": (TOML, "points = 12", PUBLIC.format("fixtures/toy"), "would give students"),
    "public grader": (TOML, "points = 12", PUBLIC.format("graders/toy"), "would give students .*test_toy"),
    "stale stub": ("stubs/toy/toy.py", "raise NotImplementedError", "return 2 * x", "fairmark build toy"),
    "failing reference": (
        GRADER,
        "quadruple(3)",
        "quadruple(4)",
        r"line \d+: the reference fails this check",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_kit_that_would_leak_or_mislead_is_not_made(toy, tmp_path, case):
    file, old, new, problem = REFUSALS[case]
    text = (toy / file).read_text().replace("import check,", "import names_used, check,")
    assert old in text
    (toy / file).write_text(text.replace(old, new))
    (toy / "fixtures/toy/mistakes/presence.py").unlink()
    with pytest.raises(FairmarkError, match=problem) as refusal:
        make_kit(Course(toy).assignment("toy"), tmp_path / "kit")
    assert str(toy) in str(refusal.value)
    assert not (tmp_path / "kit").exists()


def test_a_kit_replays_a_helper_that_only_the_solution_has(toy, tmp_path, toy_source):
    with (toy / "solutions/toy/toy.py").open("a") as file:
        file.write("\n\n# BEGIN SOLUTION\ndef twice(x):\n    return x + x\n# END SOLUTION\n")
    grader = toy / GRADER
    grader.write_text(grader.read_text().replace("reference.double(x)", "reference.twice(x)"))
    build(assignment := Course(toy).assignment("toy"))
    make_kit(assignment, tmp_path / "kit")
    (tmp_path / "kit/toy.py").write_text(toy_source())
    assert "Score: 9 of 11" in student(tmp_path / "kit").stdout


def test_an_answer_without_markers_is_not_handed_out(toy, tmp_path):
    solution = toy / "solutions/toy/toy.py"
    solution.write_text(re.sub(r" *# \w+ SOLUTION\n", "", solution.read_text(), count=2))
    build(assignment := Course(toy).assignment("toy"))
    with pytest.raises(FairmarkError, match=r"line \d+: the stub already earns points"):
        make_kit(assignment, tmp_path / "kit")


def test_work_in_the_way_is_not_overwritten(kit, fairmark):
    (kit / "toy.py").write_text("mine")
    process = fairmark("handout", "toy", "--course", TOY, "--out", kit)
    assert (process.returncode, (kit / "toy.py").read_text()) == (2, "mine")
    assert "already exists" in process.stderr


def test_a_kit_cannot_stand_in_for_the_course(kit, fairmark):
    course = Path(kit, ".fairmark", "course")
    for words in (("handout", "toy", "--out", "x"), ("bundle", "toy", "--out", "x.zip"), ("new", "other")):
        assert "kit" in fairmark(*words, "--course", course, cwd=kit).stderr.rpartition("belongs to")[2]
