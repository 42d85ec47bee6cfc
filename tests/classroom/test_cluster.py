"""`fairmark grade --cluster`, with a real scheduler and real workers on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support import needs_root
from support.classes import column, has_results, results, slow_class, started, wait_until
from support.downloads import zipped

pytest.importorskip("distributed")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")]

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def scheduler_in(folder):
    file = folder / "scheduler.json"
    with started("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file, **QUIET) as process:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        process.address = json.loads(file.read_text())["address"]
        yield process


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with scheduler_in(tmp_path_factory.mktemp("dask")) as process:
        yield process.address


@contextmanager
def worker(address, folder, *, confines=True, **environment):
    """A worker that has joined. It runs outside any course, with a hash seed and a folder of its own."""
    folder.mkdir()
    environment = os.environ | {"TMPDIR": str(folder), "PYTHONHASHSEED": "7"} | environment
    words = ("worker", address, *LOOPBACK, "--nthreads", 2, "--no-nanny")
    options = {"cwd": folder, "env": environment, "unconfinable": None if confines else folder}
    with (
        (folder / "log").open("w") as log,
        started("dask", *words, stdout=log, stderr=log, **options) as process,
    ):
        wait_until(lambda: "Registered to" in (folder / "log").read_text())
        yield process


def copies_of_the_course(folder):
    return list(folder.glob("fairmark-course-*"))


@pytest.fixture
def words(toy, tmp_path):
    return ["grade", "toy", tmp_path / "subs", "--course", toy, "--seed", 5, "--out"]


def test_results_equal_a_local_run_though_a_worker_is_killed(fairmark, words, address, tmp_path, toy_source):
    scores = slow_class(tmp_path / "subs", toy_source, 36)
    (tmp_path / "subs/unsafe.zip").write_bytes(zipped({"../toy.py": ""}))
    out, local, one, two = (tmp_path / name for name in ("out", "local", "one", "two"))
    with worker(address, one) as doomed, worker(address, two):
        with started("fairmark", *words, out, "--cluster", address) as run:
            wait_until(lambda: len(copies_of_the_course(one)) == 2 and has_results(out, 1)())
            doomed.kill()
            said = "".join(run.communicate(timeout=120))
        assert run.returncode == 0, said
        wait_until(lambda: not copies_of_the_course(one) + copies_of_the_course(two))
    assert "has gone; its submissions go to the others" in said
    assert column(out, "score") == scores | {"unsafe": ""}
    fairmark(*words, local, "--jobs", 4)
    assert results(out) == results(local)
    for name in ("grades.csv", "feedback/s01.html", "feedback/unsafe.html"):
        assert (out / name).read_bytes() == (local / name).read_bytes()
    assert "; 0 graded now" in fairmark(*words, out).stdout


def test_a_worker_with_other_versions_is_refused(fairmark, words, address, tmp_path, toy_source):
    scores = slow_class(tmp_path / "subs", toy_source, 2)
    record = tmp_path / "site" / "nltk-0.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: nltk\nVersion: 0.1\n")
    command = (*words, tmp_path / "out", "--cluster", address)
    path = os.pathsep.join(filter(None, [str(record.parent), os.environ.get("PYTHONPATH")]))
    with worker(address, tmp_path / "old", PYTHONPATH=path):
        alone = fairmark(*command)
        assert alone.returncode == 2
        assert "was refused. It differs in its libraries: it has nltk 0.1 where" in alone.stderr
        assert "Every worker was refused" in alone.stderr
        assert set(column(tmp_path / "out", "status").values()) == {"not_graded"}
        with worker(address, tmp_path / "new"):
            assert fairmark(*command).returncode == 0
    assert column(tmp_path / "out", "score") == scores


@needs_root
def test_a_worker_that_cannot_confine_is_refused(fairmark, words, address, tmp_path, toy_source):
    slow_class(tmp_path / "subs", toy_source, 2)
    with worker(address, tmp_path / "open", confines=False, HOME=str(tmp_path / "open")):
        process = fairmark(*words, tmp_path / "out", "--cluster", address)
    assert process.returncode == 2
    assert "was refused. Students' code cannot be confined" in process.stderr
    assert not results(tmp_path / "out")


@pytest.mark.long
def test_the_run_waits_for_a_worker_and_stops_if_the_scheduler_goes(words, tmp_path, toy_source):
    slow_class(tmp_path / "subs", toy_source, 40)
    out = tmp_path / "out"
    with (
        scheduler_in(tmp_path) as scheduler,
        started("fairmark", *words, out, "--cluster", scheduler.address) as run,
    ):
        assert any("Waiting for a worker" in line for line in run.stderr)
        with worker(scheduler.address, tmp_path / "late"):
            wait_until(has_results(out, 1))
            scheduler.kill()
            said = run.stderr.read()
        assert run.wait(timeout=60) == 2
    assert f"The scheduler at {scheduler.address} has gone" in said
    assert "Traceback" not in said
    assert set(column(out, "status").values()) == {"needs_marks", "not_graded"}


def test_an_unreachable_scheduler_is_named(fairmark, words, tmp_path, toy_source):
    slow_class(tmp_path / "subs", toy_source, 2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # It is ours, and does not listen.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        process = fairmark(*words, tmp_path / "out", "--cluster", address)
    assert process.returncode == 2
    assert process.stderr.startswith(f"fairmark: No Dask scheduler answers at {address!r}")
    assert not (tmp_path / "out").exists()
