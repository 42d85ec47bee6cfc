"""What markers enter counts in the grades, is never lost, and is never applied to other work."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.classes import column
from support.marking import ADD, ESSAY, RIGHT, RUBRIC, WRONG, Lab, Window

from fairmark.classroom.refresh import refresh
from fairmark.core.errors import FairmarkError
from fairmark.gradebook.remarks import Comment
from fairmark.marking.desk import Desk

CAUSE, EXAMPLE, LONG = (text for text, _ in RUBRIC)
CLASS = {"a": "Because.\nFor example, rain.\n", "b": "No idea.\n", "c": "\nNo idea.  \r\n"}


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "out", CLASS)


@pytest.fixture
def ana(lab):
    return Window(lab)


def test_items_add_up_exactly_and_stay_within_the_points(lab, ana):
    ana.give(CAUSE, "a"), ana.give(EXAMPLE, "ab"), ana.give(LONG, "ac")
    assert lab.finals() == {"a": 9.4, "b": 7.5, "c": 6}
    ana.do("SaveItem", id="new", text=" Very  good ", points="3")
    ana.give("Very good", "a"), ana.give(EXAMPLE, "b", is_given=False)
    assert lab.finals() == {"a": 10, "b": "needs_marks", "c": 6}


def test_a_change_of_an_item_reaches_everyone_who_has_it_and_a_typed_adjustment_stays(lab, ana):
    ana.give(CAUSE, "ab")
    ana.do("SetPoints", "b", points="2,5")
    ana.do("SetPoints", "c", points="1")
    ana.do("SaveItem", id=ana.item(CAUSE), text="Names it", points="3")
    assert ana.column("score") == {"a": 3, "b": 3.5, "c": 1}
    assert lab.finals() == {"a": 9, "b": 9.5, "c": 7}
    ana.do("RemoveItem", id=ana.item("Names it"))
    assert ana.column("state") == {"a": "unmarked", "b": "unmarked", "c": "marked"}
    ana.do("Undo")
    assert lab.finals() == {"a": 9, "b": 9.5, "c": 7}


def test_a_check_with_no_rubric_gets_levels_that_exclude_each_other(tmp_path):
    ana = Window(Lab(tmp_path / "out", CLASS, rubric=()))
    ana.do("TurnRubric")
    assert [item["points"] for item in ana.reply["rubric"]["items"]] == [4, 2, 0]
    ana.give("Correct", "ab"), ana.give("Partly correct", "b"), ana.give("Wrong or missing", "c")
    assert ana.column("score") == {"a": 4, "b": 2, "c": 0}
    assert "in use" in ana.do("TurnRubric")


def test_a_rubric_of_deductions_counts_down(tmp_path):
    ana = Window(Lab(tmp_path / "out", CLASS, rubric=(("Fine", 0.0), ("Vague", -1.0))))
    ana.give("Fine", "a"), ana.give("Vague", "b")
    assert ana.column("score") == {"a": 4, "b": 3, "c": None}


def test_a_later_grader_adds_items_and_changes_no_mark_in_silence(lab, ana):
    ana.give(CAUSE, "a")
    lab.rubric = ((CAUSE, 3.0), ("Cites a source", 1.0))
    assert "The marking app's 2 counts" in lab.grade(CLASS).marks_notices[0]
    assert ana.column("score")["a"] == 2
    assert [item["text"] for item in ana.reply["rubric"]["items"]] == [CAUSE, EXAMPLE, LONG, "Cites a source"]
    ana.do("SetPoints", "b", points="4")
    lab.points = 3.0
    assert "mark of 4 is over 3" in lab.grade(CLASS).marks_problems[0]
    assert lab.finals()["b"] == "marks_error"


@pytest.mark.parametrize("points", ["4.5", "-1", "nan", "1e99", "", "excused", "1,000"])
def test_a_bad_score_is_refused(lab, ana, points):
    assert repr(points) in ana.do("SetPoints", "a", points=points)
    assert lab.finals()["a"] == "needs_marks"


def test_identical_and_blank_answers_are_grouped_unless_more_may_have_been_handed_in(tmp_path):
    works = CLASS | {"d": " \n", "e": {}, "f": {"essay.md": "", "mine.pdf": "%PDF-"}}
    works |= {
        "g": {"essay.md": "No idea.", "plot.png": "1"},
        "h": {"essay.md": "No idea.", "lab.py": "suspect"},
    }
    groups = Window(Lab(tmp_path / "out", works)).column("group")
    assert groups["b"] == groups["c"]
    assert groups["d"] == groups["e"] == "blank"
    assert len({groups[student] for student in "abdfgh"}) == 6


def test_programs_that_fail_alike_are_overridden_together_and_only_with_a_reason(tmp_path):
    codes = {"a": RIGHT, "b": WRONG, "c": f"# Mine\n{WRONG}", "d": "def add(a, b): pass"}
    lab = Lab(tmp_path / "out", {student: {"lab.py": code} for student, code in codes.items()})
    Window(lab).do("SetPoints", "abcd", points="0")
    ana = Window(lab, question=ADD)
    groups = ana.column("group")
    assert groups["b"] == groups["c"] != groups["d"]
    assert ana.column("repaired") == {"a": None, "b": 6, "c": 6, "d": None}
    assert "needs a reason" in ana.do("SetPoints", "bc", points="5")
    ana.do("SetPoints", "bc", points="5", reason="Only the sign.")
    ana.do("AddComment", "bcd", comment={"text": "Here.", "file": "lab.py", "line": 4})
    assert lab.finals() == {"a": 6, "b": 5, "c": 5, "d": 0}
    # Another student's line is never quoted.
    assert [lab.marks().students[student].remarks[ADD].comments[0] for student in "bcd"] == [
        Comment("Here.", "lab.py", line=4, quote="return a - b"),
        Comment("Here.", "lab.py", line=5, quote="return a - b"),
        Comment("Here."),
    ]
    refresh(lab.path)
    assert "Only the sign." in lab.page("c")
    assert "a + b" not in lab.page("c")
    lab.grade({"d": {"lab.py": RIGHT}})
    assert ana.column("state")["d"] == "new_work"  # For the comment's sake.


def test_a_whole_grade_is_set_or_excused_and_held_work_is_let_go(tmp_path):
    works = {"a": "", "b": "", "c": {"lab.py": f"{RIGHT}# suspect"}}
    lab = Lab(tmp_path / "out", works)
    ana, essay = Window(lab, question="override"), Window(lab)
    ana.do("SetPoints", "a", points="11", reason="An appeal.")
    ana.do("SetPoints", "b", points="Excused", reason="Ill.")
    assert essay.column("state") == {"a": "none", "b": "none", "c": "unmarked"}
    essay.give(CAUSE, "c")
    assert ana.column("state")["c"] == lab.finals()["c"] == "held"
    ana.do("Release", "c")
    assert lab.finals() == {"a": 11, "b": "excused", "c": 8}
    lab.grade({"a": "New.", "b": "", "c": {"lab.py": f"{RIGHT}# suspect still"}})
    assert lab.finals() == {"a": "unconfirmed", "b": "excused", "c": "held"}
    ana.look()
    assert "earlier work" in ana.do("AddComment", "a", comment={"text": "Seen."})
    ana.do("Release", "c")
    assert lab.finals()["c"] == "unconfirmed"  # The essay's mark is still for the earlier work.


def test_new_work_comes_back_and_a_window_on_the_old_work_cannot_mark_it(lab, ana):
    ana.give(CAUSE, "abc")
    ana.do("AddComment", "a", comment={"text": "Which rain?", "file": "essay.md", "line": 2})
    lab.grade(CLASS | {"a": f"A title\n{CLASS['a']}", "b": {"essay.md": CLASS["b"], "lab.py": f"{RIGHT}#"}})
    assert lab.finals() == {"a": "unconfirmed", "b": "unconfirmed", "c": 8}
    assert lab.marks().students["a"].remarks[ESSAY].comments[0].line == 0
    assert "New work has arrived" in ana.give(EXAMPLE, "ac")
    assert ana.column("state") == {"a": "new_work", "b": "new_work", "c": "marked"}
    assert ["data-unchanged" in ana.answer(student) for student in "ab"] == [False, True]
    ana.give(EXAMPLE, "a"), ana.do("Keep", "b")
    assert lab.finals() == {"a": 9.5, "b": 8, "c": 8}
    assert lab.marks().students["a"].remarks[ESSAY].comments[0].line == 3


def test_the_sheet_s_question_also_confirms_a_mark_from_the_app(lab, ana):
    ana.give(CAUSE, "a")
    [question] = filter(None, (grade.question for grade in lab.grade(CLASS | {"a": "New."}).grades))
    lab.type_in_sheet("confirmed", a=question.removesuffix("?"))
    assert (lab.finals()["a"], ana.column("state")["a"]) == (8, "marked")


def test_where_the_sheet_and_the_app_disagree_a_person_decides(lab, ana):
    ana.give(CAUSE, "abc")
    lab.type_in_sheet(ESSAY, a="2.0", b="3", c="4")
    sheet = (lab.path / "marks.csv").read_bytes()
    assert lab.finals() == {"a": 8, "b": "disputed", "c": "disputed"}
    assert "marks.csv gives 3 and the app gives 2" in lab.grade(CLASS).grades[1].doubts[0]
    assert column(lab.path, "score") == {"a": "8", "b": "", "c": ""}
    assert "changed again" in ana.do("Settle", "b", use="app", sheet="1")
    ana.do("Settle", "b", use="app", sheet="3"), ana.do("Settle", "c", use="sheet", sheet="4")
    assert lab.finals() == {"a": 8, "b": 8, "c": 10}
    assert (lab.path / "marks.csv").read_bytes() == sheet
    assert "in marks.csv" in ana.do("Clear", "c")
    lab.type_in_sheet(ESSAY, b="3.5")
    assert lab.finals()["b"] == "disputed"


def test_a_mark_in_the_sheet_for_earlier_work_is_kept_from_the_app(lab, ana):
    lab.type_in_sheet(ESSAY, a="3")
    lab.grade(CLASS | {"a": "New."})
    assert ana.column("state")["a"] == "new_work"
    ana.do("Keep", "a")
    assert lab.finals()["a"] == 9


def test_nobody_overwrites_or_undoes_a_mark_that_they_have_not_seen(lab, ana):
    bo = Window(lab, "Bo")  # In an app of its own, on the same folder.
    ana.give(EXAMPLE, "c"), ana.give(CAUSE, "a")
    assert "Ana has just changed" in bo.give(EXAMPLE, "ab")
    assert bo.column("score") == {"a": 2, "b": None, "c": 1.5}
    assert bo.give(EXAMPLE, "a") == ""
    ana.do("Undo")
    assert ana.reply["said"].startswith("Not undone")
    ana.do("Undo")
    assert ana.column("score") == {"a": 3.5, "b": None, "c": None}
    ana.do("SaveItem", id="new", text="Neat", points="1")
    bo.look(), bo.give("Neat", "b"), ana.do("Undo")
    assert lab.finals()["b"] == 7
    history = ana.get("history").text
    assert history.index("<bdi>Bo") < history.index("Undid: Gave “Gives an example” (unmarked → 1.5)")


def test_markers_who_write_at_once_lose_nothing(tmp_path):
    lab = Lab(tmp_path / "out", {student: student for student in "abcdefghijkl"})
    first, second = Desk(lab.path), Desk(lab.path)
    windows = [Window(lab, name, desk=desk) for name, desk in (("A", first), ("B", first), ("C", second))]

    def mark(window, students):
        return [window.give(item, student) for student in students for item in (CAUSE, EXAMPLE)]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(mark, windows, ("abcd", "efgh", "ijkl"))) == [[""] * 8] * 3
    assert set(lab.finals().values()) == {9.5}
    assert set(windows[0].column("score").values()) == {3.5}


def test_pages_report_and_grades_follow_the_marks_and_equal_those_of_a_run(lab, ana):
    ana.give(CAUSE, "abc")
    Window(lab, question="override").do("AddComment", "a", comment={"text": "Well <done>."})
    lab.type_in_sheet("comment", a="From the sheet.")
    ana.desk.publisher.catch_up()
    page = lab.page("a")
    assert all(
        text in page for text in (CAUSE, "From the sheet.\n\nWell &lt;done&gt;.", "For example, rain.")
    )
    assert EXAMPLE not in page
    assert column(lab.path, "score") == {"a": "8", "b": "8", "c": "8"}
    assert "Manual marks are owed" not in (lab.path / "report.html").read_text(encoding="utf-8")
    (lab.path / "feedback" / "a.html").unlink()
    lab.grade(CLASS)
    assert lab.page("a") == page


def test_a_mark_given_during_a_run_is_in_what_the_run_leaves(lab, ana):
    def mark():
        assert ana.give(CAUSE, "b") == ""
        ana.desk.publisher.catch_up()
        assert CAUSE not in lab.page("b")  # The run has the pages for now.

    lab.grade(CLASS | {"d": "Late."}, meanwhile=mark)
    assert column(lab.path, "score")["b"] == "8"
    assert CAUSE in lab.page("b")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b"not a database" * 99), "could not be read"),
    ],
)
def test_the_loss_of_the_store_holds_up_every_grade(lab, ana, harm, cause):
    ana.give(CAUSE, "a")
    ana.desk.publisher.catch_up()
    harm(lab.path / "marking.db")
    assert cause in lab.grade(CLASS).marks_problems[0]
    assert set(lab.finals().values()) == {"marks_error"}
    with pytest.raises(FairmarkError, match=cause):
        Desk(lab.path)
    (lab.path / "marking.db").write_bytes(b"")
    assert set(lab.finals().values()) == {"needs_marks"}


def test_a_later_format_is_refused(lab, ana):
    with closing(sqlite3.connect(lab.path / "marking.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "upgrade fairmark" in lab.marks().problems[0]
