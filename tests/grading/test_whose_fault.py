"""A failure of the course or the machine is never a student's score, and a student's is never ours."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from support.graders import WordedGrader

from fairmark.core.course import Course
from fairmark.submission.samples import patched, reference_submission

READS_A_FILE = '''

@check("double", points=0)
def test_file(student, course):
    """It reads a file."""
    with {block}:
        expect(student.double(int((course / "data/shared/number.txt").read_text())), 8)


@check("quadruple", points=0)
def test_opens_what_the_student_names(student):
    """It opens what the student names."""
    open(os.devnull if student.quadruple(0) == 0 else "no-such-file").close()
'''


def add_checks(toy, block="contextlib.nullcontext()"):
    grader = toy / "graders/toy/test_toy.py"
    imports = "import contextlib, os\nfrom fairmark import part\n"
    grader.write_text(imports + grader.read_text() + READS_A_FILE.format(block=block))
    (toy / "data/shared").mkdir()
    (toy / "data/shared/number.txt").write_text("4")
    return Course(toy).assignment("toy")


def verdict(grader, name, patch=""):
    submission = patched(reference_submission(grader.assignment), patch)
    [check] = grader.grade(submission, lambda check: check.id.endswith(f"::{name}")).checks
    return check


@pytest.mark.parametrize("block", ["contextlib.nullcontext()", "part(0, 'A part')"])
def test_a_file_that_goes_missing_after_recording_is_our_fault(toy, block):
    with WordedGrader(add_checks(toy, block), 0, confine=None, hints=False) as grader:
        assert verdict(grader, "test_file").verdict == "passed"
        (toy / "data/shared/number.txt").unlink()
        check = verdict(grader, "test_file")
        assert check.verdict == "grader_error" and "number.txt" in check.message
        wrong = verdict(grader, "test_opens_what_the_student_names", "def quadruple(x): return 1")
        assert wrong.verdict == "wrong"


@pytest.mark.slow
def test_a_rerun_regrades_when_anything_that_verdicts_rest_on_changes(fairmark, toy, toy_source, tmp_path):
    add_checks(toy)
    engine = tmp_path / "python/fairmark"
    shutil.copytree(sys.modules["fairmark"].__path__[0], engine, ignore=shutil.ignore_patterns("_course"))
    library = tmp_path / "python"
    (library / "shapes.py").write_text("")
    (library / "shape_tools-1.dist-info").mkdir()
    (library / "shape_tools-1.dist-info/RECORD").write_text("shapes.py,,\n")
    about = library / "shape_tools-1.dist-info/METADATA"
    about.write_text("Name: shape-tools\nVersion: 1\n")
    settings = toy / "graders/toy/assignment.toml"
    settings.write_text('libraries = ["shapes"]\n' + settings.read_text())
    (tmp_path / "class/a").mkdir(parents=True)
    (tmp_path / "class/a/toy.py").write_text(toy_source())

    def graded_now():
        command = ("grade", "toy", tmp_path / "class", "--out", tmp_path / "out", "--course", toy)
        process = fairmark(*command, "--jobs", 1, env={"PYTHONPATH": str(library)})
        return "1 graded now" in process.stdout, process.returncode

    assert [graded_now(), graded_now()] == [(True, 0), (False, 0)]
    changes = {
        engine / "core/names.py": (engine / "core/names.py").read_text() + "\n",
        about: "Name: shape-tools\nVersion: 2\n",
        toy / "data/shared/number.txt": "04",
    }
    for path, text in changes.items():
        path.write_text(text)
        assert graded_now() == (True, 0), path
    (library / "newcomer-1.dist-info").mkdir()
    assert graded_now() == (True, 0)
    (toy / "data/shared/number.txt").unlink()
    assert graded_now() == (True, 2)
    (toy / "data/shared/number.txt").write_text("4")
    assert [graded_now(), graded_now()] == [(True, 0), (False, 0)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="It mounts a small disk.")
@pytest.mark.parametrize(
    "writes",
    [
        "with open('cache', 'wb') as file: TWO = 2 + 0 * file.write(bytes(5 * 2**20))",
        "try: TWO = 2 + 0 * open('cache', 'wb').write(bytes(5 * 2**20))\nexcept OSError: TWO = 0",
    ],
)
def test_a_full_disk_while_a_file_loads_is_our_fault(toy, toy_source, tmp_path, writes):
    (tmp_path / "toy.py").write_text(toy_source(f"{writes}\ndef double(x): return TWO * x"))
    (tmp_path / "small").mkdir()
    script = 'mount -t tmpfs -o size=3m tmpfs "$TMPDIR" && exec "$@"'
    check = ["check", "toy", "toy.py", "--course", toy, "--json", "result.json", "-k", "test_double"]
    command = ["unshare", "-m", "sh", "-c", script, "sh", sys.executable, "-m", "fairmark", *check]
    variables = os.environ | {"TMPDIR": str(tmp_path / "small")}
    assert subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True).returncode == 2
    checks = json.loads((tmp_path / "result.json").read_bytes())["checks"]
    assert {check["verdict"] for check in checks} == {"grader_error"}
    assert "is full" in checks[0]["message"]


def test_code_that_only_claims_a_full_disk_has_failed(toy_grader):
    assert verdict(toy_grader, "test_double", "def double(x): raise OSError(28, 'Full')").verdict == "raised"


POOLED = """
import time
from concurrent.futures import ThreadPoolExecutor
def work():
    end = time.thread_time() + 0.3
    while time.thread_time() < end: pass
def double(x):
    with ThreadPoolExecutor(1) as pool: pool.submit(work).result()
    return 2 * x
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It pins processes to a core.")
def test_threads_that_wait_for_a_busy_core_are_not_charged(check_toy, toy_source):
    cores = os.sched_getaffinity(0)
    spin = [sys.executable, "-c", "import time\nend = time.time() + 60\nwhile time.time() < end: pass"]
    check_toy({"toy.py": toy_source()}, "-k", "test_double_large")  # It records the cases.
    os.sched_setaffinity(0, {min(cores)})
    busy = [subprocess.Popen(spin) for _ in range(5)]
    try:
        result = check_toy({"toy.py": toy_source(POOLED)}, "-k", "test_double_large").result
    finally:
        os.sched_setaffinity(0, cores)
        for process in busy:
            process.kill()
            process.wait()
    assert result["checks"][0]["verdict"] == "passed"


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a sandbox could have killed itself.")
def test_a_sandbox_that_the_system_kills_is_our_fault(toy_grader):
    def kill_when_it_waits():
        for _ in range(2000):
            for mark in toy_grader.launcher.home.glob("boxes/*/waiting"):
                return psutil.Process(int(mark.parent.name)).send_signal(signal.SIGKILL)
            time.sleep(0.005)

    toy_grader.prepare(jobs=1)
    killer = threading.Thread(target=kill_when_it_waits)
    killer.start()
    patch = "def double(x):\n    import time; open('waiting', 'w').close(); time.sleep(5)"
    check = verdict(toy_grader, "test_double_large", patch)
    killer.join()
    assert check.verdict == "grader_error" and "killed from outside" in check.message
