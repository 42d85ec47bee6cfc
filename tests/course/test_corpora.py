"""The shared corpora, and the rule that keeps held-out sentences out of students' files."""

import runpy
import shutil
from types import SimpleNamespace

import pytest
from support import ROOT

corpora = SimpleNamespace(**runpy.run_path(str(ROOT / "graders" / "corpora.py")))

LONG = "The director's quiet (and often very funny) film isn't one that you will forget in a hurry."
SHORT = "Isn't it (almost) fun?"
OTHER = "A sentence of about the same length, which nobody has ever handed to a single student."


def course_providing(root, source):
    for name, provides in [("first", ""), ("second", f'reviews = "{source}"\nlater = "not/built/yet.txt"')]:
        (root / "graders" / name).mkdir(parents=True)
        settings = f'title = "T"\npoints = 1\nfiles = ["a.py"]\n[provides]\n{provides}\n'
        (root / "graders" / name / "assignment.toml").write_text(settings)
    return root


def kept(course):
    return [text for _, text in corpora.not_given(course, [(1.0, LONG), (2.0, SHORT), (3.0, OTHER)])]


@pytest.mark.parametrize(("kind", "rows"), [("movies", 10_605), ("products", 3_708), ("posts", 4_200)])
def test_a_fifth_of_each_corpus_is_reserved(kind, rows):
    given, reserved = corpora.sentences(ROOT, kind), corpora.sentences(ROOT, kind, reserved=True)
    assert len(given) + len(reserved) == rows
    assert 0.18 < len(reserved) / rows < 0.22
    assert not {text for _, text in given} & {text for _, text in reserved}
    assert all(-4 <= rating <= 4 and text == text.strip() and "&amp;" not in text for rating, text in given)


def test_reserving_ignores_case_spacing_and_punctuation():
    texts = [text for _, text in corpora.sentences(ROOT, "movies", reserved=True)]
    assert all(corpora.is_reserved(text.upper().replace(",", " , ").replace("(", "-LRB-")) for text in texts)


def test_five_classes():
    ratings = [-4, -2.5, -2.3, -0.9, -0.7, 0.7, 0.9, 2.3, 2.5, 4]
    assert [corpora.five_classes(rating) for rating in ratings] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize(
    "edition",
    [
        f"{LONG}\n{SHORT}\n".encode(),
        f'Rating,Review\r\n4,"{LONG.upper()}"\r\n0,"So: {SHORT.lower()} No."\r\n'.encode("utf-16"),
        b"The director 's quiet -LRB- and often very funny -RRB- film is n't one that you will forget in a "
        b"hurry .\nIs n't it -LRB- almost -RRB- fun ?",
        f"{LONG.replace('director', 'réalisateur')} {SHORT.replace('(', '&quot;')}".encode("cp1252"),
    ],
    ids=["plain", "utf-16 table", "treebank", "a word changed"],
)
def test_another_edition_of_a_sentence_counts_as_given(tmp_path, edition):
    (tmp_path / "given.txt").write_bytes(edition)
    assert kept(course_providing(tmp_path, "given.txt")) == [OTHER]


@pytest.mark.parametrize("source", ["folder", "packed.zip", "packed.tar.gz"])
def test_folders_and_archives_are_searched_but_only_if_provided(tmp_path, source):
    (tmp_path / "folder" / "deep").mkdir(parents=True)
    (tmp_path / "folder" / "deep" / "one.txt").write_text(LONG)
    (tmp_path / "folder" / "two.txt").write_text(SHORT)
    (tmp_path / "private.txt").write_text(OTHER)
    for form in ("zip", "gztar"):
        shutil.make_archive(str(tmp_path / "packed"), form, tmp_path, "folder")
    assert kept(course_providing(tmp_path, source)) == [OTHER]
