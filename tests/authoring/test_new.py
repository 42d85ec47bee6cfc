"""`fairmark new`."""

import pytest
from support import ROOT

from fairmark.authoring.new import create, working_course
from fairmark.core.errors import FairmarkError


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_new_course_passes_its_audit(fairmark, tmp_path):
    process = fairmark("new", "week-1", cwd=tmp_path)
    assert "solutions/week-1/week_1.py" in process.stdout, process.stderr
    assert "NotImplementedError" in (tmp_path / "stubs/week-1/week_1.py").read_text()
    assert not (ROOT / "graders/week-1").exists()
    audit = fairmark("audit", "week-1", cwd=tmp_path)
    assert audit.returncode == 0, audit.stdout + audit.stderr


def test_it_joins_the_nearest_course(toy, monkeypatch, tmp_path):
    monkeypatch.chdir(toy / "graders" / "toy")
    assert working_course(None) == toy.resolve()
    assert working_course(tmp_path / "other") == tmp_path.resolve() / "other"
    monkeypatch.chdir(tmp_path)
    assert working_course(None) == tmp_path.resolve()


def test_it_keeps_out_of_the_installation():
    import fairmark

    with pytest.raises(FairmarkError, match="part of fairmark's installation"):
        working_course(ROOT.joinpath(*fairmark.__path__, "_course"))


@pytest.mark.parametrize("name", ["toy", "Toy", "draft"])
def test_it_never_overwrites(toy, name):
    (toy / "stubs" / "draft").mkdir()
    before = snapshot(toy)
    with pytest.raises(FairmarkError, match="already exists"):
        create(toy, name)
    assert snapshot(toy) == before


@pytest.mark.parametrize(
    "name", ["", "../x", "a b", "1st", "x.py", "x\n", "random", "numpy", "class", "check"]
)
def test_bad_names_are_refused(tmp_path, name):
    with pytest.raises(FairmarkError, match="name"):
        create(tmp_path, name)
    assert not list(tmp_path.iterdir())
