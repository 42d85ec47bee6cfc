"""Every messy and hostile sample, through `check` and through `grade`, in each way of confining."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support import ROOT, TOY, needs_root
from support.classes import results, started
from support.hostile import CONTAINED, bad_zips, escapes
from support.messy import GOOD, MESSY

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="The samples use Linux.")]

ROWS = MESSY | CONTAINED
ESCAPES = list(escapes(Path(), Path(), Path(), 0))
ORDINARY = {
    f"ordinary-{n:03}": GOOD.replace("2 * x", "x * x" if n % 3 == 0 else "x + x") + f"# {n}\n"
    for n in range(100)
}
SETTINGS = ROOT / "tests" / "support" / "settings.py"


def confirm(row, result):
    failed = {
        c["id"].partition("::")[2]: c for c in result["checks"] if c["verdict"] not in ("passed", "manual")
    }
    assert set(failed) == set(row.fails), (failed, result["notes"])
    for check in failed.values():
        assert check["verdict"] == row.verdict, check
        assert check["score"] == 0
        for text in row.says:
            assert text in check["message"]
    assert row.note in "\n".join(result["notes"])
    assert len(json.dumps(result)) < 20_000


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def targets(home):
    """A course, a private folder and a loopback port, for the escapes to aim at."""
    course = Path(shutil.copytree(TOY, home / "course"))
    outside = home / "outside"
    write(outside, dict.fromkeys(("diary.txt", "keep.txt", "precious.txt"), "private"))
    write(home / "class/neighbour", {"toy.py": GOOD})
    outside.chmod(0o700)
    with socket.create_server(("127.0.0.1", 0), backlog=100) as server:
        rows = escapes(course, home / "class/neighbour/toy.py", outside, server.getsockname()[1])
        yield SimpleNamespace(course=course, outside=outside, rows=rows, server=server)


def untouched(place):
    files = {path.name: (path.read_text(), path.stat().st_mode & 0o2) for path in place.outside.iterdir()}
    assert files == dict.fromkeys(("diary.txt", "keep.txt", "precious.txt"), ("private", 0))
    place.server.setblocking(False)
    with pytest.raises(BlockingIOError):
        place.server.accept()


def grade(home, rows, setting="plain", *options):
    """Grade a class in one of the settings that `settings.py` sets up."""
    for name, row in rows.items():
        write(home / "class" / name, row.files)
    (home / "tmp").mkdir()
    command = ["grade", "toy", home / "class", "--out", home / "out", "--course", home / "course", *options]
    process = subprocess.run(
        [sys.executable, SETTINGS, setting, home, "-m", "fairmark", *command, "--seed", "1"],
        env=os.environ | {"TMPDIR": str(home / "tmp"), "XDG_CACHE_HOME": str(home / "cache")},
        cwd=home,
        capture_output=True,
        text=True,
        timeout=900,
    )
    process.results = {path.stem: json.loads(path.read_bytes()) for path in home.glob("out/results/*.json")}
    return process


def left_running(home):
    processes = psutil.process_iter(["cmdline", "status"])
    return [
        p
        for p in processes
        if str(home) in " ".join(p.info["cmdline"] or ()) and p.info["status"] != "zombie"
    ]


@pytest.fixture(scope="module")
def mixed_class(tmp_path_factory):
    home = tmp_path_factory.mktemp("mixed")
    for name, source in ORDINARY.items():
        write(home / "class" / name, {"toy.py": source})
    for name, (data, _) in bad_zips().items():
        write(home / "class" / name, {"work.zip": data})
    with targets(home) as place:
        process = grade(home, ROWS | place.rows)
        assert process.returncode == 0, process.stderr
        with (home / "out/grades.csv").open(encoding="utf-8-sig", newline="") as file:
            grades = {row["student"]: row for row in csv.DictReader(file)}
        results = {name.lstrip("_"): result for name, result in process.results.items()}
        yield SimpleNamespace(home=home, place=place, process=process, results=results, grades=grades)


@pytest.mark.xdist_group("mixed")
class TestMixedClass:
    @pytest.mark.parametrize("name", [*ROWS, *ESCAPES])
    def test_row(self, mixed_class, name):
        (result,) = [
            r for stem, r in mixed_class.results.items() if stem == name or ("CMD" in stem and "CMD" in name)
        ]
        confirm((ROWS | mixed_class.place.rows)[name], result)

    def test_bad_zips_are_refused_with_the_reason(self, mixed_class):
        for name, (_, reason) in bad_zips().items():
            assert (mixed_class.grades[name]["status"], mixed_class.grades[name]["score"]) == ("refused", "")
            assert reason in (mixed_class.home / f"out/feedback/{name}.html").read_text(encoding="utf-8")

    def test_ordinary_grades_are_as_in_a_class_of_their_own(self, mixed_class, tmp_path):
        shutil.copytree(TOY, tmp_path / "course")
        rows = {name: SimpleNamespace(files={"toy.py": source}) for name, source in ORDINARY.items()}
        alone = grade(tmp_path, rows, "plain", "--jobs", "1").results
        assert sorted(result["score"] for result in alone.values()) == [5] * 34 + [10] * 66
        assert {name: mixed_class.results[name] for name in ORDINARY} == alone

    def test_nothing_is_touched_or_left(self, mixed_class):
        untouched(mixed_class.place)
        assert not left_running(mixed_class.home)
        assert not list((mixed_class.home / "tmp").iterdir())

    def test_students_text_stays_text(self, mixed_class):
        assert "'=CMD()" in mixed_class.grades
        assert "\x1b" not in mixed_class.process.stdout + mixed_class.process.stderr
        for page in mixed_class.home.glob("out/**/*.html"):
            assert "<script>alert" not in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ROWS)
def test_check(check_toy, name):
    process = check_toy(ROWS[name].files)
    status = 2 if "not final, as a file could not be read" in process.stdout else bool(ROWS[name].fails)
    assert process.returncode == status, process.stdout + process.stderr
    assert bool(process.result["held"]) == (status == 2)
    confirm(ROWS[name], process.result)
    assert "\x1b" not in process.stdout
    assert len(process.stdout) < 10_000
    assert not process.stderr


@pytest.mark.parametrize("name", ESCAPES)
def test_check_confines(check_toy, tmp_path, name):
    with targets(tmp_path) as place:
        confirm(place.rows[name], check_toy(place.rows[name].files, course=place.course).result)
        untouched(place)


@pytest.mark.parametrize("name", bad_zips())
def test_check_refuses_a_bad_zip(check_toy, name):
    data, reason = bad_zips()[name]
    process = check_toy({"work.zip": data})
    assert process.returncode == 2
    assert reason in process.stderr


def test_the_escapes_do_work_without_the_sandbox(tmp_path):
    with targets(tmp_path) as place:
        results = grade(tmp_path, place.rows, "plain", "--no-sandbox").results
    stopped = {name for name in place.rows if results[name]["score"] < 10}
    assert stopped <= {"reads_memory"}  # Most systems keep a child out of its parent's memory anyway.


@needs_root
@pytest.mark.parametrize("setting", ["user", "no-landlock", "no-landlock-user-files"])
def test_other_settings_contain_too(tmp_path, setting):
    kinds = (
        "loop",
        "memory_by_degrees",
        "many_files",
        "crash",
        "deep_folders",
        "numpy_scalar",
        "own_data_file",
    )
    with targets(tmp_path) as place:
        rows = place.rows | {name: ROWS[name] for name in (*kinds, "uses_provided_file", "copies_a_file")}
        if setting == "no-landlock-user-files":
            for folder in (place.course, tmp_path / "class"):
                folder.chmod(0o700)
        process = grade(tmp_path, rows, setting, "--no-repairs")
        assert process.returncode == 0, process.stderr
        for name, row in rows.items():
            confirm(row, process.results[name])
        untouched(place)
    assert not left_running(tmp_path)
    assert not list((tmp_path / "tmp").iterdir())


@needs_root
@pytest.mark.parametrize(
    ("setting", "reason"),
    [("user-no-landlock", "Landlock is not available"), ("no-landlock-user-files", "could read")],
)
def test_grade_refuses_where_it_cannot_confine(tmp_path, setting, reason):
    with targets(tmp_path):
        process = grade(tmp_path, {}, setting)
    assert process.returncode == 2
    assert reason in process.stderr
    assert "--no-sandbox" in process.stderr
    assert not process.results


def test_without_fork_signals_or_a_utf8_locale(tmp_path):
    """The path that Windows takes."""
    shutil.copytree(TOY, tmp_path / "course")
    process = grade(tmp_path, ROWS, "portable", "--no-sandbox", "--no-repairs")
    assert process.returncode == 0, process.stderr
    for name in ROWS.keys() - {"=CMD()"}:
        confirm(ROWS[name], process.results[name])
    assert not left_running(tmp_path)


def test_without_fork_jobs_run_side_by_side_and_give_the_same_results(fairmark, toy_source, tmp_path):
    wrong = toy_source("def double(x):\n    return x * x")
    write(tmp_path / "class", {"a/toy.py": toy_source(), "b/toy.py": wrong, "c/toy.py": f"{wrong}# c\n"})
    command = ("grade", "toy", tmp_path / "class", "--course", TOY, "--seed", 3, "--no-sandbox", "--jobs", 2)
    assert fairmark(*command, "--out", tmp_path / "forked").returncode == 0
    words, children = (*command, "--out", tmp_path / "new"), set()
    with started("fairmark", *words, env=os.environ | {"FAIRMARK_NO_FORK": "1"}) as process:
        while process.poll() is None and len(children) < 2:
            with suppress(psutil.Error):
                family = psutil.Process(process.pid).children()
                children = {child for child in family if "cluster.child" in " ".join(child.cmdline())}
            time.sleep(0.02)
        assert process.wait() == 0 and len(children) == 2
    assert results(tmp_path / "new") == results(tmp_path / "forked")


def test_the_library_that_confines_on_macos_is_called_correctly(tmp_path):
    """On Linux it stops reading and writing but not chmod, which the self-test must notice."""
    pytest.importorskip("nono_py")
    with targets(tmp_path):
        process = grade(tmp_path, {}, "portable")
    assert process.returncode == 2
    assert "a sandbox could change permissions" in process.stderr
    assert "read " not in process.stderr


@pytest.mark.long
def test_no_verdict_changes_on_a_busy_machine(mixed_class, tmp_path):
    spin = [sys.executable, "-c", "import time\nend = time.time() + 900\nwhile time.time() < end: pass"]
    busy = [subprocess.Popen(spin) for _ in range(2 * os.cpu_count())]
    try:
        for name, source in ORDINARY.items():
            write(tmp_path / "class" / name, {"toy.py": source})
        with targets(tmp_path) as place:
            results = grade(tmp_path, ROWS | place.rows).results
    finally:
        for process in busy:
            process.kill()
            process.wait()

    def verdicts(results):
        return {name: [check["verdict"] for check in result["checks"]] for name, result in results.items()}

    assert verdicts(results) == verdicts(mixed_class.process.results)
