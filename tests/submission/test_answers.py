"""The answer to a manual check is found, and read, however it was saved."""

import json

import pytest
from bs4 import BeautifulSoup

from fairmark.submission.answers import Answer, answers_to
from fairmark.views.markup import markdown

TEXT = "Café\ncrème"


def notebook(*cells):
    extras = {"code": {"outputs": [], "execution_count": None}, "markdown": {}}
    cells = [{"cell_type": kind, "metadata": {}, "source": text, **extras[kind]} for kind, text in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}).encode()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_in_any_encoding(encoding, newline):
    files = {"work/answers.txt": TEXT.replace("\n", newline).encode(encoding)}
    assert answers_to("answers.txt", files) == [Answer("work/answers.txt", "text", TEXT)]


@pytest.mark.parametrize(
    ("target", "files", "found"),
    [
        ("answers.txt", {"old/answers.txt": b"a", "answers.txt": b"b"}, [("answers.txt", "text")]),
        ("answers.txt", {"Answers (1).md": b"a", "answers.py": b"b"}, [("Answers (1).md", "markdown")]),
        ("answers.txt", {"answers.txt.txt": b"a"}, [("answers.txt.txt", "text")]),
        ("answers.txt", {"answers.docx": b"PK\3\4\0\0"}, [("answers.docx", "other")]),
        ("answers.txt", {"my_answers.pdf": b"%PDF-1.4", "lab.py": b"x"}, []),
        ("answers.pdf", {"answers.pdf": b"%PDF-1.4"}, [("answers.pdf", "pdf")]),
        ("plot.png", {"plot.JPG": b"\xff\xd8"}, [("plot.JPG", "image")]),
        ("best.py", {"best.py": b"x", "lab.py": b"y"}, [("best.py", "code")]),
        ("train", {"lab.py": b"y", "other.py": b"z"}, [("lab.py", "code")]),
        ("answers.txt", {"broken.ipynb": b"{"}, []),
    ],
)
def test_which_file_is_the_answer(target, files, found):
    assert [answer[:2] for answer in answers_to(target, files, ["lab.py"])] == found


@pytest.mark.parametrize("beside", [{}, {"answers.txt": b" \n"}])
def test_without_the_file_it_is_a_notebooks_markdown(beside):
    files = {"lab.ipynb": notebook(("markdown", "One"), ("code", "x = 1"), ("markdown", "Two")), **beside}
    assert answers_to("answers.txt", files) == [Answer("lab.ipynb", "markdown", "One\n\nTwo")]


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x>",
        "![a](x) [b](x) <https://example.edu>",
        r"$\text{<img src=x>}$ $\href{x}{y}$ $\style{color:red}{y}$ $\text{&#60;img src=x&#62;}$",
        r"$$\frac{<img src=x>$$ $\left($ $x^a^b$",
        "|a|\n|-:|\n|b|",
    ],
)
def test_markdown_holds_no_markup_of_its_writers(text):
    assert not any(part in markdown(text) for part in ("<img", "<a ", ' href="', ' style="'))


def test_prices_are_not_maths():
    assert "<math" not in markdown("It costs $5 or $6.")
    assert "<msup>" in markdown("It is $x^2$.")


def test_what_would_take_too_long_stays_as_it_was_typed():
    assert markdown("$$a\n\n" * 1100).startswith('<pre class="listing">')
    assert "<math" not in markdown(r"$\def\a{x} \def\b{\a\a} \b$")


@pytest.mark.parametrize(
    "text",
    [
        "So\n$$\na\n=\n1 \\\\\n- b\n$$\nand so on.",
        "So $$\na = 1 \\\\ -b\n$$\nand so on.",
        "So\n$$\\begin{aligned}a &= 1 \\\\ &-b\\end{aligned}$$\nand so on.",
    ],
)
def test_a_formula_of_several_lines_keeps_them_apart(text):
    page = BeautifulSoup(markdown(text), "html.parser")
    assert [row.text for row in page("mtr")] == ["a=1", "\N{MINUS SIGN}b"]
    assert "$" not in page.text
