"""Installed outside the checkout, in each way that users will, `fairmark demo` works."""

import csv
import shutil
import subprocess
import sys

import pytest
from support import ROOT

pytestmark = [pytest.mark.long, pytest.mark.skipif(not shutil.which("uv"), reason="Needs uv.")]


def call(*words, cwd):
    return subprocess.run(
        list(map(str, words)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_demo(tmp_path, tool, source):
    python = tmp_path / "env/bin/python"
    call("uv", "venv", "--seed", "--python", sys.executable, "env", cwd=tmp_path)
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call("uv", "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
        (package,) = tmp_path.glob("*.whl")
    install = [python, "-m", "pip", "install"] if tool == "pip" else ["uv", "pip", "install", "-p", python]
    call(*install, package, cwd=tmp_path)
    assert "report.html" in call(python.with_name("fairmark"), "demo", cwd=tmp_path)
    with (tmp_path / "fairmark-demo/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        grades = list(csv.DictReader(file))
    assert {row["status"] for row in grades} == {"graded", "no_files"}
    assert {"0", "112"} < {row["score"] for row in grades}
