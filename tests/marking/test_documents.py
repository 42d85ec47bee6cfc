"""Each kind of answer is shown, whole or with a word on what is lacking."""

import base64
import io
import json
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from PIL import Image
from support.downloads import zipped
from support.marking import ADD, WRONG, Lab, Window, pdf_of

from fairmark.classroom.copies import MAX_OTHER_BYTES
from fairmark.marking.code import excerpts

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


@pytest.fixture
def shown(tmp_path):
    def show(files, file="", **options):
        show.window = Window(Lab(tmp_path / "out", {"a": files}), **options)
        return BeautifulSoup(show.window.answer("a", file), "html.parser")

    return show


def colour_of(data):
    return tuple(round(part / 255) for part in Image.open(io.BytesIO(data)).getpixel((50, 50)))


def test_markdown_has_its_maths_and_the_pictures_that_it_names(shown):
    page = shown(
        {"essay.md": "So $x^2$.\n\n![](my%20plot.png)".encode("utf-16"), "my plot.png": "1", "z.png": "2"}
    )
    assert page.select_one("[data-line='1'] math msup").text == "x2"
    assert [image["src"] for image in page("img")] == ["data:image/png;base64,MQ=="]
    assert [button["data-open"] for button in page.select(".also button")] == ["my plot.png", "z.png"]


@pytest.mark.slow
def test_a_pdf_under_another_name_stands_in_and_its_later_pages_come_on_demand(shown):
    page = shown({"Homework 3.pdf": pdf_of("red", "white", "white", "blue")})
    assert "essay.md was not handed in. The answer may be in" in page.text
    first, *_, last = (image["src"] for image in page.select(".page img"))
    assert colour_of(base64.b64decode(first.partition(",")[2])) == (1, 0, 0)
    assert last.startswith("page/4?")
    assert colour_of(shown.window.get("page/4", student="a", file="Homework 3.pdf").data) == (0, 0, 1)
    assert shown.window.get("page/5", student="a", file="Homework 3.pdf").status_code == 404


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("essay.pdf", b"%PDF-1.4 cut short", "could not be shown"),
        ("essay.odt", b"PK\3\4\0\0", "cannot be shown"),
        ("essay.md", b" ", "essay.md is empty"),
    ],
)
def test_what_cannot_be_shown_is_said(shown, name, data, said):
    assert said in shown({name: data}).text


@pytest.mark.slow
def test_a_word_file_is_read(shown):
    body = (
        f'<w:document xmlns:w="{W}"><w:body><w:p><w:r><w:t>1 &lt; 2</w:t></w:r></w:p></w:body></w:document>'
    )
    assert shown({"Essay.docx": zipped({"word/document.xml": body})}).select_one(".html p").text == "1 < 2"


def test_a_notebook_has_its_cells_and_outputs(shown):
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": ["10%\r", "\x1b[1m100%\x1b[0m\n"]},
        {
            "output_type": "display_data",
            "metadata": {},
            "data": {"image/png": "MQ==\n", "text/plain": "<Figure>"},
        },
        {
            "output_type": "display_data",
            "metadata": {},
            "data": {"text/html": "<b>1</b>", "text/plain": "<one>"},
        },
        {"output_type": "error", "ename": "KeyError", "evalue": "'a'", "traceback": []},
    ]
    cells = [
        {"cell_type": "code", "metadata": {}, "source": "x = '<'\nf(x)", "outputs": outputs},
        {"cell_type": "markdown", "metadata": {}, "source": ["It *rose*."]},
    ]
    page = shown(
        {"w.ipynb": json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})}
    )
    assert [(each["data-cell"], each.text.strip()) for each in page.select(".block")] == [
        ("1", "x = '<'\nf(x)"),
        ("2", "It rose."),
    ]
    assert [each.text.strip() for each in page.select(".output")] == ["100%", "<one>", "KeyError: 'a'"]
    assert page.img["src"] == "data:image/png;base64,MQ=="


def test_a_notebook_s_question_shows_and_compares_only_its_own_cells(tmp_path):
    def work(*texts):
        cells = [{"cell_type": "markdown", "metadata": {}, "source": text} for text in texts]
        return {
            "questions.ipynb": json.dumps(
                {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
            )
        }

    works = {
        "a": work("By A", "Skew."),
        "b": work("By B", "Skew."),
        "c": work("", "Noise."),
        "d": work("", "TODO"),
    }
    lab = Lab(tmp_path / "out", works)
    ana = Window(lab)
    groups = ana.column("group")
    assert groups["a"] == groups["b"] != groups["c"] != groups["d"] == "blank"
    assert ("Skew." in ana.answer("a"), "By A" in ana.answer("a")) == (True, False)
    assert "left unanswered" in ana.answer("d")
    ana.do("SetPoints", "a", points="1")
    ana.do("AddComment", "a", comment={"text": "Why?", "file": "questions.ipynb", "cell": 2, "line": 1})
    assert ana.rows["a"]["comments"][0]["quote"] == "Skew."
    lab.grade({"a": work("By A, again", "Skew.")})
    assert "data-unchanged" in ana.answer("a")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Landlock")
def test_the_converter_cannot_read_the_grades(tmp_path):
    import py_landlock

    try:
        py_landlock.get_abi_version()
    except (py_landlock.LandlockError, OSError):
        pytest.skip("needs Landlock")
    (tmp_path / "grades.csv").touch()
    code = "import sys; from fairmark.marking.convert import confine; confine(); open(sys.argv[1])"
    tried = subprocess.run([sys.executable, "-P", "-c", code, tmp_path / "grades.csv"], capture_output=True)
    assert b"PermissionError" in tried.stderr


def test_a_near_miss_has_its_function_and_its_repair(shown):
    page = shown({"homework/lab.py": WRONG}, question=ADD)
    assert [line["data-line"] for line in page.select(".listing > span")] == ["3", "4"]
    assert page.select_one(".document")["data-suspect"] == "0:4"
    assert page.select_one(".added").text.strip() == "+    return a + b"
    assert "the check gains 6" in page.text


def test_an_excerpt_takes_either_spelling_and_the_function_at_fault():
    code = (
        "def helper():\n    pass\nclass A:\n  def count_words(\n    text\n  ):\n# note\n    1 +\n  def b(): 2"
    )
    lines = [
        [line["data-line"] for line in BeautifulSoup(part, "html.parser")("span")]
        for part in excerpts(code, "countWords", 2)
    ]
    assert lines == [["1", "2"], ["4", "5", "6", "7", "8"]]


def test_large_data_is_not_copied_and_a_large_answer_is(shown):
    large = "word " * MAX_OTHER_BYTES
    page = shown({"Essay (1).txt": large, "data.csv": large, "lab.pickle": large})
    assert [option["value"] for option in page("option")] == ["Essay (1).txt", "lab.py"]
    assert "2 other files" in page.text
    assert "The rest is not shown" in page.text


def test_a_spoiled_copy_is_not_taken_for_a_blank_and_a_run_mends_it(tmp_path):
    lab = Lab(tmp_path / "out", {"a": "Mine."})
    [copy] = (lab.path / "work-copies").iterdir()
    copy.write_bytes(bytes(copy.stat().st_size))
    ana = Window(lab)
    assert ("no copy of this work" in ana.answer("a"), ana.column("group")) == (True, {"a": None})
    lab.grade({"a": "Mine."})
    assert "Mine." in ana.answer("a")
