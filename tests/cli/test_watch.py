"""`fairmark check --watch`."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from support import TOY

pytestmark = pytest.mark.slow
WAITING = "Watching for changes"
SLOW = "def quadruple(x):\n    import time; time.sleep(0.7 * (x == 3)); return 4 * x"


@contextmanager
def watching(path, *words, tee=False):
    """Gives a function that waits until the output has had some text so many times."""
    log = (path if path.is_dir() else path.parent) / "log.txt"
    command = [sys.executable, "-m", "fairmark", "check", "toy", path, "--course", TOY, "--watch", *words]

    def wait_for(text, times=1):
        deadline = time.monotonic() + 120
        while log.read_text().count(text) < times:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        return log.read_text()

    with log.open("w") as output:
        copier = tee and subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=output)
        output = copier.stdin if copier else output
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        yield wait_for
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "Traceback" not in log.read_text()
    finally:
        process.kill()
        process.wait()
        if copier:
            copier.communicate()


def test_saves_made_during_a_check_are_not_lost(tmp_path, toy_source):
    work = tmp_path / "toy.py"
    work.write_text(toy_source(f"{SLOW}\ndef double(x):\n    return 'first'"))
    with watching(tmp_path) as wait_for:
        for times, value in enumerate(["'second'", "2 * x"], 1):
            wait_for("Each word is counted", times)  # The slow check comes next.
            work.write_text(toy_source(f"{SLOW}\ndef double(x):\n    return {value}"))
        assert "returned 'second'" in wait_for("Score: 10 of 12")


@pytest.mark.parametrize("tee", [False, True])
def test_it_outlives_errors_and_ignores_its_own_output(tmp_path, toy_source, tee):
    work = tmp_path / "toy.py"
    work.write_text(toy_source())
    with watching(tmp_path, "-k", "countWords", "--json", tmp_path / "result.json", tee=tee) as wait_for:
        wait_for(WAITING)
        (tmp_path / ".toy.py.swp").write_text("an editor's")
        time.sleep(0.6)
        assert wait_for(WAITING).count(WAITING) == 1
        work.unlink()
        wait_for("There is no Python file")
        work.write_text(toy_source("def countWords(text):\n    return None"))
        wait_for("returned None")


def test_one_file_is_followed_when_an_editor_replaces_it(tmp_path, toy_source):
    work, draft = tmp_path / "toy.py", tmp_path / "draft"
    work.write_text(toy_source())
    with watching(work, "-k", "countWords") as wait_for:
        wait_for(WAITING)
        for value in ("'one'", "'two'"):
            draft.write_text(toy_source(f"def countWords(text):\n    return {value}"))
            draft.replace(work)
            wait_for(f"returned {value}")
