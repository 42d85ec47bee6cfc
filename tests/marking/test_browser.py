"""The app in a real browser, through the real command."""

import csv
import io
import zipfile
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader
from support import TOY
from support.classes import SQUARES, column, wait_until
from support.downloads import as_zip
from support.marking import ADD, ESSAY, WRONG, Lab, pdf_of, serving

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)
RUN = "top.document.title='ran'"
MARKUP = f'</pre></template><script>{RUN}</script><img src=x onerror="{RUN}">' + "{{7*7}}"


@pytest.fixture
def arrive(browser):
    """Opens the app as a marker. No page may raise, breach its policy, or ask any other address."""
    trouble = []

    def open_as(name, address, width=1280):
        context = stack.enter_context(browser.new_context(viewport={"width": width, "height": 740}))
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda said: "net::ERR_" in said.text or trouble.append(said.text))
        page.on(
            "request", lambda asked: asked.url.startswith((address, "data:")) or trouble.append(asked.url)
        )
        page.goto(address)
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
        return page

    with ExitStack() as stack:
        yield open_as
    assert trouble == []


def press(page, *keys):
    """Press each key. One that is longer than a word is typed out."""
    for key in keys:
        page.keyboard.type(key) if " " in key or "." in key else page.keyboard.press(key)


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def shows(page, text):
    expect(page.locator("#answer")).to_contain_text(text)


def fits(page):
    wide = "[document.documentElement, ...document.querySelectorAll('#answer, .controls, .moves')]"
    return page.evaluate(f"{wide}.every((each) => each.scrollWidth <= each.clientWidth)")


def test_two_markers_take_a_class_from_download_to_upload(fairmark, toy_source, arrive, tmp_path):
    essays = [
        "It doubles.\nIt counts words.",
        "It is a toy.",
        "It is a toy.",
        "",
        "Flips are fair.",
        "Unsure.",
    ]
    files = {}
    for user, essay in enumerate(essays, 101):
        files[f"student{'abcdef'[user - 101]}_{user}_{user}1_toy.py"] = toy_source(
            SQUARES if user > 104 else ""
        )
        files[f"student{'abcdef'[user - 101]}_{user}_{user}2_essay.txt"] = essay
    out = tmp_path / "out"

    def grade():
        done = fairmark("grade", "toy", as_zip(tmp_path, files), "--out", out, "--course", TOY, "--jobs", 1)
        assert done.returncode == 0, done.stderr

    grade()
    with serving(out) as (process, address):
        ana = arrive("Ana", address)
        press(ana, "Enter")
        shows(ana, "It doubles.")
        assert fits(ana)
        press(ana, "1", "l", "ArrowDown", "Enter", "Which words, though?", "Enter", "Enter")
        expect(ana.locator("#members")).to_have_text("2 identical answers")
        saved(ana)

        # Bo is on a phone. He is given what Ana has neither marked nor open.
        bo = arrive("Bo", address, width=360)
        assert fits(bo)
        bo.get_by_role("link", name="Go on marking").click()
        shows(bo, "essay.txt is empty")
        assert fits(bo)
        bo.locator(".item", has_text="Wrong or missing").click()
        bo.get_by_role("button", name="Next unmarked").click()
        shows(bo, "Flips are fair.")
        for _ in range(2):  # Ana's window has heard where Bo is by the time it asks again.
            ana.wait_for_event(
                "response", lambda reply: "visit" in reply.url and "105" in reply.json()["others"]
            )

        # Two keys an answer, and a comment is used again.
        press(ana, "c", "w", "h", "ArrowDown", "Enter")
        press(ana, "2", "Enter")
        shows(ana, "Unsure.")
        press(ana, "1", "u")
        expect(ana.locator("#said")).to_contain_text("Undid: Gave “Correct”")
        press(ana, "2")
        bo.locator(".item").first.click()
        expect(ana.locator("#tally")).to_have_text("6 of 6")

        ana.get_by_role("button", name="Edit Partly correct").click()
        press(ana, "-0.5", "Enter")
        expect(ana.locator("#score")).to_have_text("1.5 / 2")
        ana.get_by_title("List the 3 students with this item").click()
        expect(ana.locator("#find bdi")).to_have_text(["studentb", "studentc", "studentf"])
        press(ana, "Escape", "q")

        ana.get_by_role("link", name="A number is doubled.").click()
        expect(ana.locator("#members")).to_have_text("2 programs that fail alike")
        press(ana, "p", "1", "Tab", "Right for 0 and 2.", "Enter", "g")
        # A student who is opened by name is regraded alone.
        ana.get_by_role("link", name="A number is quadrupled.").click()
        expect(ana.locator("#members")).to_contain_text("One of 2")
        press(ana, "p", "2", "Tab", "On appeal.", "Enter")
        saved(ana)
        expected = {"101": "12", "102": "11.5", "103": "11.5", "104": "10", "105": "10", "106": "7.5"}
        wait_until(lambda: column(out, "score") == expected)

        files["studentd_104_1042_essay.txt"] = "Sorry, here it is."
        grade()
        expect(bo.locator("#tally")).to_have_text("5 of 6")
        bo.get_by_role("button", name="Next unmarked").click()
        shows(bo, "Sorry, here it is.")
        expect(bo.locator("#ask")).to_contain_text("New work arrived")
        assert fits(bo)
        bo.locator(".item").first.click()
        saved(bo)
        bo.get_by_role("link", name="History").click()
        expect(bo.locator(".history li").first).to_contain_text("Bo Gave “Correct” (0 → 2) studentd")
        assert fits(bo)
        process.kill()

    upload, feedback = tmp_path / "upload.csv", tmp_path / "feedback.zip"
    exported = fairmark("export", out, "--to", "canvas", "--out", upload, "--feedback", feedback)
    assert exported.returncode == 0, exported.stderr
    rows = list(csv.reader(upload.read_text(encoding="utf-8-sig").splitlines()))
    assert {row[1]: row[-1] for row in rows if row[1].isdigit()} == expected | {"104": "12"}
    with zipfile.ZipFile(feedback) as archive:
        pages = {name.split("_")[1]: archive.read(name).decode() for name in archive.namelist()}
    assert "<code>It counts words.</code></small>Which words, though?" in pages["101"]
    assert all(text in pages["103"] for text in ("Partly correct", "Which words, though?"))
    assert ["On appeal." in pages[user] for user in ("105", "106")] == [True, False]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>{RUN}</script></svg>'
    works = {
        "a": {"essay.md": f"{MARKUP}\n\n$\\text{{{MARKUP[:60]}}}$ [a](javascript:1) d.svg", "d.svg": drawing},
        "b": {"essay.html": f"<p>Kept</p>{MARKUP}<form><input></form>", f"<b>{MARKUP[-40:]}.txt": MARKUP},
        "c": {"essay.txt": "\n".join(f"Line {n} {'long ' * 40}end{n}." for n in range(60)), "lab.py": WRONG},
        "d": {"name_of_d.pdf": pdf_of("red", "red", "red", "blue")},
        "e": "The last one.",
    }
    lab = Lab(tmp_path_factory.mktemp("browser") / "out", works)
    with serving(lab.path) as (_, address):
        yield lab, address


def visit(page, address, student, question=ESSAY):
    page.goto(f"{address}question?id={question}")
    saved(page)
    press(page, "/", f"of {student} ")
    page.locator("#find button", has_text=f"Name of {student}").click()


def test_nothing_of_a_student_s_runs(served, arrive):
    page = arrive(MARKUP[:90], served[1])
    visit(page, served[1], "a")
    shows(page, MARKUP)
    expect(page.locator("#answer img")).to_have_js_property("naturalWidth", 9)
    press(page, "c", MARKUP, "Enter", "a", "1", "Tab", MARKUP, "Enter")
    expect(page.locator("#comments span")).to_have_text(MARKUP)
    expect(page.locator(".item span").last).to_have_text(MARKUP)
    press(page, "ArrowRight")
    shows(page, "Kept")
    expect(page.locator("#answer :is(script, form, input, [onerror], [src=x])")).to_have_count(0)
    press(page, "f")
    shows(page, MARKUP)
    assert page.title() == "Why?"
    page.goto(f"{served[1]}history")
    expect(page.locator(".what").first).to_contain_text(MARKUP)


def test_hidden_names_are_on_no_screen_and_a_pdf_is_read_by_keyboard(served, arrive):
    page = arrive("Ana", served[1])
    visit(page, served[1], "d")
    shows(page, "name_of_d.pdf")
    press(page, "h", "l", "PageDown", "Enter", "See this page.", "Enter")
    expect(page.locator(".page[data-page='4'] + .pin")).to_have_text("See this page.")
    expect(page.locator(".page img").last).to_have_js_property("naturalWidth", 1400)
    saved(page)
    screens = [page.inner_text("body"), page.inner_text("#files")]
    press(page, "/")
    screens.append(page.inner_text("#find"))
    page.goto(f"{served[1]}history")
    screens.append(page.inner_text("body"))
    assert ["Student " in screen for screen in screens] == [True, False, True, True]
    assert not any("name of" in screen.lower().replace("_", " ") for screen in screens)


def test_a_long_answer_prints_whole_and_can_open_in_its_middle(served, arrive):
    page = arrive("Ana", served[1], width=360)
    visit(page, served[1], "c")
    shows(page, "end59.")
    assert fits(page)
    press(page, "1", "c", "Far too long.", "Enter")
    saved(page)
    printed = " ".join(
        " ".join(each.extract_text().split()) for each in PdfReader(io.BytesIO(page.pdf())).pages
    )
    assert all(text in printed for text in ("Name of c", "2 / 4", "Names the cause", "Far too long."))
    assert [n for n in range(60) if f"end{n}." not in printed] == []
    assert "Next unmarked" not in printed

    line = page.locator(".listing > span", has_text="end40.")
    line.evaluate("(line) => line.scrollIntoView()")
    page.locator("#answer").evaluate("(pane) => pane.scrollTop += 5")
    press(page, "t", "ArrowLeft")
    shows(page, "Kept")
    press(page, "ArrowRight")
    expect(line).to_be_in_viewport()


def test_a_near_miss_takes_two_keys(served, arrive):
    lab, address = served
    page = arrive("Ana", address)
    visit(page, address, "c", ADD)
    expect(page.locator(".marked:not(output)")).to_contain_text("return a - b")
    press(page, "r", "Enter")
    saved(page)
    assert lab.marks().students["c"].given[ADD].points == 6


def test_a_dispute_is_put_to_the_marker_and_nothing_unsaved_shows_as_saved(served, arrive):
    lab, address = served
    ana, bo = arrive("Ana", address), arrive("Bo", address)
    for page in (ana, bo):
        visit(page, address, "e")
    expect(ana.locator("#others")).to_have_text("Also open: Bo")
    held = []
    bo.route("**/visit", lambda route: held.append(route))
    press(bo, "2")
    expect(bo.locator("#saved")).to_have_text("Saving…")
    bo.wait_for_timeout(100)
    held[0].abort()
    expect(bo.locator("#saved")).to_have_text("Not saved")
    assert lab.finals()["e"] == "needs_marks"

    press(ana, "1")
    saved(ana)
    bo.unroute_all()
    expect(bo.locator("#alarm")).to_contain_text("Ana has just changed")
    press(bo, "Enter", "3", "Escape")  # Keys that were typed ahead neither dismiss it nor mark anything.
    expect(bo.locator("#score")).to_have_text("2 / 4")

    lab.type_in_sheet(ESSAY, e="3")
    expect(ana.locator("#ask")).to_contain_text("marks.csv gives 3, and the app gives 2")
    press(ana, "m")
    saved(ana)
    assert lab.finals()["e"] == 9
