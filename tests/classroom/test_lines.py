"""Lines and repairs through the commands: who gets which, and when."""

import json
import shutil
import subprocess
import sys

import pytest
from support import TOY
from support.autograders import Autograder
from support.classes import column, hand_in, results

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unhurried")]

TRIPLES = "def double(x):\n    return 3 * x  # Tripled\n"
# No plain edit mends this, and the reference's `words.count(word)` does.
LENGTHS = "def countWords(text):\n    items = text.split()\n    return {word: len(word) for word in items}\n"
EDITS = ("2 * x", "items.count(word)")


def test_grade_searches_after_the_grades_and_only_once(fairmark, toy_source, tmp_path):
    work = {"right": toy_source(), "one": toy_source(TRIPLES), "two": toy_source(TRIPLES + LENGTHS)}
    out = tmp_path / "out"
    words = ("grade", "toy", hand_in(tmp_path / "subs", work), "--course", TOY, "--out", out)
    assert "repairs" not in fairmark(*words, "--no-repairs").stderr
    assert not any(check["location"] for result in results(out).values() for check in result["checks"])
    grades = (out / "grades.csv").read_bytes()

    assert "lines and repairs in 2 programs" in fairmark(*words).stderr
    assert column(out, "score") == {"right": "10", "one": "5", "two": "2"}
    assert (out / "grades.csv").read_bytes() == grades
    stored = results(out)
    repairs = "".join(check["repair"] for check in stored["two"]["checks"])
    assert all(edit in repairs for edit in EDITS)
    assert sum(check["repair_points"] for check in stored["two"]["checks"]) == 8
    page = (out / "feedback/two.html").read_text(encoding="utf-8")
    assert page.count("Look at") == 1
    assert not any(edit in page for edit in EDITS)
    assert all(edit in (out / "report.html").read_text(encoding="utf-8") for edit in EDITS)

    assert "repairs" not in fairmark(*words).stderr
    assert results(out) == stored


def test_check_prints_the_edit_only_when_staff_ask(check_toy, toy_source):
    files = {"toy.py": toy_source(TRIPLES + LENGTHS)}
    plain, whole = check_toy(files).stdout, check_toy(files, "--show-hidden").stdout
    assert plain.count("Look at") == 1
    assert [edit in plain for edit in EDITS] == [False, False]
    assert [edit in whole for edit in EDITS] == [True, True]
    assert "Near miss in double, quadruple: this edit would earn 5 more" in whole


def test_a_kit_gives_the_line_and_never_the_edit(fairmark, toy_source, tmp_path):
    fairmark("handout", "toy", "--course", TOY, "--out", tmp_path / "kit.zip")
    shutil.unpack_archive(tmp_path / "kit.zip", tmp_path)
    source, kit = toy_source(TRIPLES + LENGTHS), tmp_path / "toy"
    (kit / "toy.py").write_text(source)
    command = [sys.executable, "check.py", "--json", tmp_path / "result.json", "--show-hidden"]
    said = subprocess.run(command, cwd=kit, capture_output=True, encoding="utf-8", timeout=300).stdout
    line = source.split("\n").index("    return 3 * x  # Tripled") + 1
    assert f"Look at toy.py line {line}: return 3 * x" in said
    assert "# items = [" in said
    stored = (tmp_path / "result.json").read_text()
    assert not any(edit in said + stored for edit in EDITS)
    checks = json.loads(stored)["checks"]
    assert checks[0]["location"] == {"file": "toy.py", "line": line}
    assert {(check["repair"], check["repair_points"]) for check in checks} == {("", 0)}


@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux.")
def test_gradescope_shows_the_line_and_logs_the_edit(fairmark, toy_source, tmp_path):
    fairmark("bundle", "toy", "--course", TOY, "--out", tmp_path / "bundle.zip")
    platform = Autograder(tmp_path / "bundle.zip", tmp_path / "image")
    platform.set_up_with_this_python()
    page = platform.grade({"toy.py": toy_source(TRIPLES + LENGTHS)})
    assert "Look at toy.py line" in page["tests"][0]["output"]
    assert not any(edit in json.dumps(page) for edit in EDITS)
    assert page["stdout_visibility"] == "hidden"
    assert all(edit in platform.stdout for edit in EDITS)
