"""The report and the feedback pages, made from results written out here and opened in a real browser."""

import base64
import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from fairmark.classroom.folder import open_folder
from fairmark.classroom.run import Run
from fairmark.core.errors import SubmissionRefused
from fairmark.core.result import CheckResult, Result, Share
from fairmark.gradebook.late import LatePolicy
from fairmark.gradebook.roster import ManualCheck, Roster
from fairmark.platforms.entries import Download, Entry, Student, Unplaced
from fairmark.submission.files import Submission
from fairmark.views.report import histogram, leaders

SEED = 7_654_321_987_654
MARKUP = "</pre></title><script>document.title='ran'</script><img src=x onerror=alert(1)>\"'&{{ 7*7 }}"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def checked(name, points, passed, **details):
    details.setdefault("verdict", "passed" if passed else "wrong")
    return CheckResult(
        id=name, title=f"It can {name}.", target=name, score=points * passed, max_score=points, **details
    )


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


def publish(out, results, details):
    def entry(name):
        def read(_):
            if results[name] is None:
                raise SubmissionRefused(MARKUP)
            return Submission({"lab.py": f"\n# By {name}\r\nx = {MARKUP!r}  # {'long ' * 60}\n".encode()})

        return Entry(Student(id=name, stem=name, **details.get(name, {})), read)

    late = LatePolicy(deadline=datetime(2031, 3, 4, 23, 59, tzinfo=UTC), percent=10)
    manual = [ManualCheck("explain", "It can explain.", 2)]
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


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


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


def test_feedback_holds_nothing_private(out):
    pages = {path.stem: path.read_text(encoding="utf-8") for path in (out / "feedback").iterdir()}
    assert len(pages) == 6
    for text in pages.values():
        for secret in ("HIDDEN-", "SElEREVO", "SOLUTION-TEXT", "STAFF-NOTE", "draws_evenly", str(SEED)):
            assert secret not in text
    assert "s10" not in pages["s1"]
    assert pages["s2"].count("Is every word as likely?") == 2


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
    expect(page.locator("#checks td.n")).to_have_text(["50%", "2", "40%", "3", "60%", "2"])
    expect(page.locator("#mistakes td.n")).to_have_text(["3"])
    expect(page.locator("#leaderboard tbody a")).to_have_text(["s2", "s1"])
    attention = page.locator("#attention").text_content()
    for concern in ("SOLUTION-TEXT", "read safely", "STAFF-NOTE", "s2 1 day", "Nobody's.", "With s10."):
        assert concern in attention
    cells = page.locator("#table tbody tr").nth(1).locator("td")
    expect(cells).to_have_text(["8.5", "9", "1.5", "1", "2", "graded"])


@pytest.mark.slow
def test_table_sorts_searches_filters_and_links(out, page):
    page.goto((out / "report.html").as_uri())
    page.get_by_role("button", name="Automatic").press("Enter")
    assert listed(page) == ["s10", "s3 #%é", "s2", "s1", "s4", "s5"]
    page.get_by_role("button", name="Automatic").click()
    assert listed(page) == ["s1", "s2", "s3 #%é", "s10", "s4", "s5"]
    page.get_by_role("searchbox").fill("CAFE")
    assert listed(page) == ["s1"]
    page.locator("#mistakes td a").click()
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
    numbers, code = (each.text_content().split("\n") for each in page.locator(".listing pre").all())
    assert (numbers, code[:2]) == (["1", "2", "3"], ["", "# By s2"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "feedback/s3 #%é.html", "feedback/s5.html"])
def test_text_stays_text_and_fits_a_phone(out, page, name):
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto((out / name).as_uri())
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


@pytest.mark.slow
def test_a_long_table_comes_a_page_at_a_time_or_whole_without_scripts(tmp_path, page, browser):
    out = publish(tmp_path / "out", {f"s{index}": result_of() for index in range(130)}, {})
    page.goto((out / "report.html").as_uri())
    assert len(listed(page)) == 100
    page.get_by_role("button", name="Show more").click()
    assert len(listed(page)) == 130
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        plain = context.new_page()
        plain.goto((out / "report.html").as_uri())
        expect(plain.get_by_role("link", name="s129")).to_be_visible()
