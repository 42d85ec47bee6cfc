"""The report and the feedback pages, made from results written out here and opened in a real browser."""

import base64
import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from fairmark.classroom.folder import open_folder
from fairmark.classroom.run import Run
from fairmark.core.errors import SubmissionRefused
from fairmark.core.result import CheckResult, CodeLine, FailureDetail, Location, Result, Share, Step, Trouble
from fairmark.gradebook.grades import final_grades
from fairmark.gradebook.late import LatePolicy
from fairmark.gradebook.marks import read_marks
from fairmark.gradebook.remarks import Comment, Item, Remarks
from fairmark.gradebook.roster import ManualCheck, Roster, read_roster
from fairmark.platforms.entries import Download, Entry, Student, Unplaced
from fairmark.submission.files import Submission
from fairmark.views.feedback import Feedback
from fairmark.views.report import histogram, leaders

SEED = 7_654_321_987_654
MARKUP = "</pre></title><script>document.title='ran'</script><img src=x onerror=alert(1)>\"'&{{ 7*7 }}"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def checked(name, points, passed, **details):
    details.setdefault("verdict", "passed" if passed else "wrong")
    details.setdefault("target", name)
    return CheckResult(id=name, title=f"It can {name}.", score=points * passed, max_score=points, **details)


def result_of(add=True, draw=True, secret=True, best=None, **details):
    evenly = {"mistake": "draws_evenly", "hint": "Is every word as likely?"}
    checks = [
        checked("add", 9, add, **details),
        checked("draw", 6, draw, **{} if draw else {"shares": [Share("'a b'", 0.75, 0.5)], **evenly}),
        checked(
            "keep",
            3,
            secret,
            hidden=True,
            message="HIDDEN-MESSAGE",
            shares=[Share("HIDDEN-SHARE", 1, 0)],
            figures=[b"HIDDEN-FIGURE"],
            **{} if secret else evenly,
        ),
        checked("explain", 2, False, verdict="manual", figures=[PNG]),
    ]
    return Result(
        assignment="lab",
        seed=SEED,
        score=sum(check.score for check in checks),
        max_score=20,
        checks=checks,
        notes=[details.get("message", "A note.")],
        leaderboard={} if best is None else {"accuracy": best},
        sources=["lab.py"],
        provenance={"seed": str(SEED)},
    )


def publish(out, results, details, files=None, manual=None):
    def entry(name):
        def read(_):
            if results[name] is None:
                raise SubmissionRefused(MARKUP)
            code = f"\n# By {name}\r\nx = {MARKUP!r}  # {'long ' * 60}END\n"
            return Submission({"lab.py": code.encode(), **(files or {})})

        return Entry(Student(id=name, stem=name, **details.get(name, {})), read)

    late = LatePolicy(deadline=datetime(2031, 3, 4, 23, 59, tzinfo=UTC), percent=10)
    manual = manual or [ManualCheck("explain", "It can explain.", 2, target="explain")]
    roster = Roster(assignment="lab", title="Lab 2", max_score=20, layout="sakai", manual=manual, late=late)
    download = Download("sakai", [*map(entry, results)], [Unplaced(MARKUP, "Nobody's.")])
    with open_folder(out, out.with_name("download")) as folder:
        run = Run(folder, download, roster, [], lambda _: {})
        ordered = list(results.values())
        pending = run.survey(is_first=True)
        run.collect(((i, run.work(i, lambda _, i=i: ordered[i])) for i in pending), lambda: None)
        run.finish()
    return out


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages") / "out"
    results = {
        "s1": result_of(best=0.7),
        "s2": result_of(draw=False, secret=False, best=0.9),
        "s3 #%é": result_of(add=False, draw=False, message=f"{MARKUP}\x1b[2J\u202e", hint=MARKUP),
        "s4": result_of(add=False, verdict="grader_error", message="SOLUTION-TEXT"),
        "s5": None,
        "s10": result_of(add=False, draw=False, secret=False),
    }
    results["s4"].notes = []
    details = {
        "s1": {"name": "Café Sample", "group": ("s10",)},
        "s2": {"submitted": datetime(2031, 3, 5, 8, tzinfo=UTC), "notes": ("STAFF-NOTE",)},
        "s3 #%é": {"name": MARKUP},
    }
    folder.mkdir()
    (folder / "marks.csv").write_text("student,[explain],comment\ns2,1.5,Well <b>put</b>\n")
    return publish(folder, results, details)


@pytest.fixture
def page(browser):
    """A page that must end with no error, no breach of its policy and no request beyond the disk."""
    page, trouble = browser.new_page(offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request))
    page.trouble = trouble
    yield page
    page.close()
    assert trouble == []


def listed(page):
    return page.locator("#table tbody a").all_inner_texts()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def printed(page):
    """The text of each sheet of paper."""
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return [" ".join(sheet.extract_text().split()) for sheet in sheets]


def test_feedback_holds_nothing_private(out):
    pages = {path.stem: path.read_text(encoding="utf-8") for path in (out / "feedback").iterdir()}
    assert len(pages) == 6
    for text in pages.values():
        for secret in ("HIDDEN-", "SElEREVO", "SOLUTION-TEXT", "STAFF-NOTE", "draws_evenly", str(SEED)):
            assert secret not in text
    assert "s10" not in pages["s1"]
    assert "Is every word as likely?" in pages["s2"]


@pytest.mark.parametrize(("exact", "caption"), [(True, "The exact chance"), (False, "How often")])
def test_a_chart_says_whether_it_was_computed(tmp_path, exact, caption):
    result = result_of(add=False, exact=exact, shares=[Share("1", 0.3, 4 / 11)])
    assert f"<caption>{caption}" in (
        publish(tmp_path / "out", {"s1": result}, {}) / "feedback/s1.html"
    ).read_text("utf-8")


def test_the_report_names_a_file_that_does_not_parse(toy_grader, toy_source, tmp_path):
    broken = toy_source() + "\n\ndef helper(x)\n    return x\n"
    results = {
        name: toy_grader.grade(Submission({"toy.py": source.encode()}))
        for name, source in {"broken": broken, "sound": toy_source()}.items()
    }
    report = (publish(tmp_path / "out", results, {}) / "report.html").read_text(encoding="utf-8")
    listing = report.partition("A file does not parse")[2].partition("</ul>")[0]
    assert f"toy.py line {broken.count(chr(10)) - 1} has a syntax error" in listing
    assert "sound" not in listing


def test_histogram_puts_boundaries_in_the_upper_bin_and_the_top_in_the_last():
    counts = [count for _, _, count in histogram([0, 0.29, 0.3, 0.9, 2.1, 2.99, 3], 3)]
    assert counts == [2, 1, 0, 1, 0, 0, 0, 1, 0, 2]
    assert histogram([], 3) == histogram([0], 0) == []


def test_leaders_share_a_rank_when_tied():
    assert leaders([(1, "c"), (2, "a"), (2, "b")]) == [(1, 2, "a"), (1, 2, "b"), (3, 1, "c")]


@pytest.mark.slow
def test_report_counts(out, page):
    page.goto((out / "report.html").as_uri())
    # The automatic scores are 18, 9, 3 and 0. A grader's fault and a refusal are not scores.
    expect(page.locator("#scores dd")).to_have_text(["6 of 18", "7.5", "1 of 4"])
    expect(page.locator("#checks p.n")).to_have_text(["50%", "2", "40%", "3", "60%", "2"])
    expect(page.locator("#mistakes p.n")).to_have_text(["3"])
    expect(page.locator("#leaderboard tbody a")).to_have_text(["s2", "s1"])
    attention = page.locator("#attention").text_content()
    for concern in ("SOLUTION-TEXT", "read safely", "STAFF-NOTE", "s2 1 day", "Nobody's.", "With s10."):
        assert concern in attention
    cells = page.locator("#table tbody tr").nth(1).locator("td")
    expect(cells).to_have_text(["", "8.5", "9", "1.5", "1", "2", "graded, late"])


@pytest.mark.slow
def test_table_sorts_searches_filters_and_links(out, page):
    page.goto((out / "report.html").as_uri())
    page.get_by_role("button", name="Automatic").press("Enter")
    assert listed(page) == ["s10", "s3 #%é", "s2", "s1", "s4", "s5"]
    page.get_by_role("button", name="Automatic").click()
    assert listed(page) == ["s1", "s2", "s3 #%é", "s10", "s4", "s5"]
    page.get_by_role("searchbox").fill("CAFE")
    assert listed(page) == ["s1"]
    page.locator("#mistakes a").click()
    assert listed(page) == ["s2", "s3 #%é", "s10"]
    expect(page.get_by_role("status")).to_have_text("3 of 6")
    page.locator("#table").get_by_role("link", name="s3").click()
    expect(page.locator(".listing")).to_contain_text("# By s3 #%é")


@pytest.mark.slow
def test_feedback_shows_the_grade_chart_figure_and_code(out, page):
    page.goto((out / "feedback/s2.html").as_uri())
    expect(page.locator(".figures dd")).to_have_text(["8.5 of 20", "9", "1.5", "\N{MINUS SIGN}2"])
    expect(page.get_by_text("Well <b>put</b>")).to_be_visible()
    expected, observed = (bar.bounding_box()["width"] for bar in page.locator(".shares rect").all())
    assert expected / observed == pytest.approx(1.5, rel=0.01)
    assert page.locator("img").evaluate("image => image.naturalWidth") == 1
    assert page.locator(".listing > span").all_text_contents()[:2] == ["\n", "# By s2\n"]
    expect(page.locator("#score")).to_contain_text(
        "Handed in on 5 Mar 2031, 08:00 UTC. Your deadline was 4 Mar 2031, 23:59 UTC."
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "feedback/s3 #%é.html", "feedback/s5.html"])
def test_text_stays_text_and_fits_a_phone(out, page, name):
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto((out / name).as_uri())
    unfold(page)
    text = page.locator("main").text_content()
    assert MARKUP in text
    assert not {"\x1b", "\u202e"} & set(text)
    assert page.title().startswith("Lab 2")
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "feedback/s1.html"])
def test_policy_would_stop_a_script_that_slipped_through(out, page, tmp_path, name):
    altered = (out / name).read_bytes().replace(b"<main>", b"<main><script>document.title='ran'</script>")
    (tmp_path / "altered.html").write_bytes(altered)
    page.goto((tmp_path / "altered.html").as_uri())
    assert page.title() != "ran"
    assert "Content Security Policy" in page.trouble.pop()


NAMES = ["Łukasz Żak", "Ana Young", "Pat O\N{RIGHT SINGLE QUOTATION MARK}Brien", "Søren Ærø", "Abe Zed"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    results = {f"s{index:03}": result_of(add=index % 2) for index in range(130)}
    details = {f"s{index:03}": {"name": name} for index, name in enumerate(NAMES)}
    details["s005"] = {"flagged_late": True}
    memory = FailureDetail(call="add()", trouble=Trouble("memory", "used more than 512 MB of memory"))
    results["s000"] = result_of(add=False, verdict="limit", failures=[memory])
    slow = FailureDetail(trouble=Trouble("time", "ran past the time limit", seconds=2, setting="SETTING"))
    results["s002"] = result_of(add=False, verdict="limit", failures=[slow])
    results["s001"] = result_of(add=False, verdict="raised", message="lab.py line 7 has a syntax error: no.")
    for student in ("s010", "s020"):
        results[student] = result_of(add=False, behaviour="ab12", message="add(1) returned 7")
    return (publish(tmp_path_factory.mktemp("large") / "out", results, details) / "report.html").as_uri()


@pytest.mark.slow
def test_a_long_table_comes_a_page_at_a_time_or_whole_without_scripts(large, page, browser):
    page.goto(large)
    assert len(listed(page)) == 100
    page.locator("#more").click()
    assert len(listed(page)) == 130
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        plain = context.new_page()
        plain.goto(large)
        expect(plain.locator("#table a", has_text="s129")).to_be_visible()


@pytest.mark.slow
def test_students_are_found_and_sorted_by_name(large, page):
    page.goto(large)
    searches = {"lukasz zak": 0, "Young, Ana": 1, "o'brien": 2, "OBrien": 2, "soren aero": 3, "late": 5}
    for words, student in searches.items():
        page.locator("#search").fill(words)
        assert listed(page) == [f"s{student:03}"], words
    page.locator("#search").fill("")
    page.locator("#table button", has_text="Name").click()
    assert listed(page)[:6] == ["s004", "s001", "s000", "s002", "s003", "s005"]


@pytest.mark.slow
def test_attention_says_who_and_what(large, page):
    page.goto(large)
    attention = page.locator("#attention").text_content()
    assert "s000 Łukasz Żak add used more than 512 MB of memory." in attention
    assert "s001 Ana Young lab.py line 7 has a syntax error: no." in attention
    assert "add ran past the time limit of 2 s (SETTING)." in attention
    assert "s004 Abe Zed explain: It can explain." in attention
    expect(page.locator("#unexplained")).to_contain_text("add(1) returned 7")
    page.locator("#unexplained a").click()
    assert listed(page) == ["s010", "s020"]


@pytest.mark.slow
def test_back_from_a_students_page_finds_the_report_as_it_was(large, page):
    page.goto(large)
    page.get_by_text("Code hit a limit").first.click()
    page.locator("#search").fill("waiting")
    page.locator("#filter").select_option("needs_marks")
    for _ in range(2):
        page.locator("#table button", has_text="Student").click()
    page.locator("#more").click()
    link = page.locator("#table a", has_text="s011")
    link.focus()
    before = listed(page), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.wait_for_url("**/s011.html")
    page.go_back()
    expect(link).to_be_focused()
    assert (listed(page), page.evaluate("scrollY")) == before
    assert before[0] == [f"s{index:03}" for index in reversed(range(130))]
    expect(page.locator("#search")).to_have_value("waiting")
    expect(page.locator("#filter")).to_have_value("needs_marks")
    expect(page.locator("#attention details[open]")).to_contain_text("Code hit a limit")


@pytest.mark.slow
def test_the_printed_report_is_whole(large, page):
    page.goto(large)
    sheets = printed(page)
    assert "s001 Ana Young lab.py line 7 has a syntax error" in " ".join(sheets)
    tables = [sheet for sheet in sheets if "waiting for manual marks" in sheet]
    assert len(tables) > 1
    assert all("Student Name Score of 20" in sheet and "Status" in sheet for sheet in tables)
    assert sum(sheet.count("waiting for manual marks") for sheet in tables) == 130
    assert len(listed(page)) == 100
    expect(page.locator("#attention details[open]")).to_have_count(0)


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """One student, with one mistake that fails forty checks, extra credit, and three written answers."""
    slip = {"target": "add", "mistake": "one_off", "hint": "Where does it start?", "message": "add(1) is 3."}
    place = {"location": Location("lab.py", 2), "location_text": "# By s1"}
    staff = {"repair": "STAFF-REPAIR", "repair_points": 1, "behaviour": "STAFF-KEY"}
    written = {"essay.txt": 2, "notes.md": 2, "bonus.txt": 1}
    checks = [
        *(checked(f"pass{index}", 1, True, target="keep") for index in range(60)),
        *(checked(f"add{index}", 0.1, False, **slip, **place, **staff) for index in range(40)),
        checked("fly", 2, False, verdict="missing", extra=True, message="fly is not written yet."),
        checked("swim", 7, True, extra=True),
        *(
            checked(name, points, False, verdict="manual", extra=points == 1)
            for name, points in written.items()
        ),
    ]
    result = Result(assignment="lab", seed=SEED, score=67, max_score=20, checks=checks, sources=["lab.py"])
    cell = {"cell_type": "markdown", "metadata": {}, "source": r"In a **cell**, $\frac{1}{2}$." + MARKUP}
    files = {
        "essay.txt": f"Café {'and so on ' * 99}THE END".encode("utf-16"),
        "lab.ipynb": json.dumps(
            {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
        ).encode(),
    }
    manual = [ManualCheck(name, name, points, points == 1, name) for name, points in written.items()]
    folder = tmp_path_factory.mktemp("busy") / "out"
    folder.mkdir()
    (folder / "marks.csv").write_text("student,[essay.txt],[notes.md],[bonus.txt]\ns1,1.5,2,1\n")
    return publish(folder, {"s1": result}, {}, files, manual), result


@pytest.mark.slow
def test_a_page_opens_on_a_phone_with_what_failed_and_what_to_try(busy, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto((busy[0] / "feedback/s1.html").as_uri())
    expect(page.locator("#fixes .row > summary")).to_have_text(
        "add Wrong resultChecked: It can add0.\N{MINUS SIGN}4"
    )
    expect(page.get_by_text("Where does it start?")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("add(1) is 3.")).to_be_in_viewport(ratio=1)
    expect(page.locator("#score .figures div", has_text="Extra credit")).to_have_text(
        "Extra credit included8"
    )
    expect(page.locator("#checks .wrong > summary code")).to_have_text(["add"])
    assert page.evaluate("document.documentElement.scrollHeight") < 3000
    assert "STAFF-" not in page.content()
    page.get_by_role("link", name="lab.py line 2").click()
    expect(page.locator(".marked")).to_have_text("# By s1")
    expect(page.locator(".marked")).to_be_in_viewport()
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_written_answers_are_shown_and_a_printed_page_is_whole(busy, page):
    page.goto((busy[0] / "feedback/s1.html").as_uri())
    expect(page.locator(".answer.text")).to_contain_text("Café and so on")
    expect(page.locator(".answer strong")).to_have_text("cell")
    expect(page.locator(".answer mfrac")).to_have_text("12")
    assert page.locator("main script, img[src=x]").count() == 0
    paper = " ".join(printed(page))
    for end in ("THE END", "long END", "It can pass59.", "It can add39."):
        assert end in paper


@pytest.mark.slow
def test_a_page_shows_what_markers_gave(busy, page, tmp_path):
    out, result = busy
    roster = read_roster(out)
    [grade] = final_grades(roster, read_marks(out, roster))
    remarks = {
        "essay.txt": Remarks(
            (Item("No <b>example</b>", -1),), True, 0.5, (Comment("Say why.", "a.pdf", page=3),)
        ),
        "add0": Remarks(
            comments=(Comment("Start here.", "lab.py", line=3, quote="x = 1"),), reason="Nearly."
        ),
    }
    grade = replace(grade, remarks=remarks, replaced={"add0": 0.1})
    work = Submission({"lab.py": b"\n\nx = 1\n"})
    (tmp_path / "page.html").write_bytes(Feedback(roster).renew(b"", grade, result, work, ""))
    page.goto((tmp_path / "page.html").as_uri())
    cells = ["No <b>example</b>", "\N{MINUS SIGN}1", "Adjusted by the marker", "+0.5"]
    expect(page.locator(".rubric td")).to_have_text(cells)
    said = ["Reason: Nearly.", "lab.py line 3: x = 1Start here.", "a.pdf page 3Say why."]
    expect(page.locator("#marked .staff")).to_have_text(said)
    expect(page.locator("#fixes summary .n")).to_have_text("\N{MINUS SIGN}3.9")
    page.get_by_role("link", name="lab.py line 3").click()
    expect(page.locator(":target")).to_have_text("x = 1")


def test_students_get_the_trace_and_only_staff_the_repair(tmp_path):
    trace = [Step(CodeLine("lab.py", 3, "total = 1"), [("total", "1")])]
    staff = {"location": Location("lab.py", 3), "location_is_private": True, "repair": "+total = STAFF"}
    results = {
        f"s{points}": result_of(add=False, trace=trace, repair_points=points, **staff) for points in (2, 9)
    }
    out = publish(tmp_path / "out", results, {})
    page, report = ((out / name).read_text("utf-8") for name in ("feedback/s2.html", "report.html"))
    assert "3  total = 1  # total = 1" in page
    assert "STAFF" not in page
    assert "lab.py line 3" not in page
    misses = report.partition('id="misses"')[2].partition("</section>")[0]
    assert misses.count("+total = STAFF") == 2
    assert misses.index(">s9<") < misses.index("+9") < misses.index(">s2<")
