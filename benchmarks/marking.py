"""The marking app in Chromium, on a class of 2,000 in which every written answer differs."""

import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.graders import FAIRMARK
from benchmarks.measure import table
from fairmark.authoring.demo import PRACTICE, write_practice_course

SIZE, MARKED = 2000, 100
READING_MS = 250  # Far less than a person takes over an answer.
# Times each Enter until the frame after the next answer is in the page, and each mark until it is saved.
STOPWATCH = """() => {
    const times = (window.times = {next: [], saved: []});
    const [answer, saved] = ["#answer", "#saved"].map((name) => document.querySelector(name));
    const pressed = {};
    addEventListener("keydown", (event) => (pressed[event.key] = event.timeStamp), true);
    const stop = (list, key) => {
        const start = pressed[key];
        delete pressed[key];
        if (start) requestAnimationFrame(() => setTimeout(() => list.push(performance.now() - start)));
    };
    const watch = (element, changed) => new MutationObserver(changed).observe(element, {childList: true});
    watch(answer, () => answer.querySelector(".work") && stop(times.next, "Enter"));
    watch(saved, () => saved.textContent === "Saved" && stop(times.saved, "1"));
}"""


def _graded(home: Path) -> Path:
    assignment, chance = write_practice_course(home / "course"), random.Random(0)
    answers = [
        path.read_text(encoding="utf-8") for path in sorted(assignment.fixtures.glob("answers/*/*.md"))
    ]
    code = (home / "course" / "solutions" / PRACTICE / "screening.py").read_bytes()
    for student in range(SIZE):
        folder = home / "class" / f"s{student:04}"
        folder.mkdir(parents=True)
        (folder / "screening.py").write_bytes(code)
        text = "\n\n".join([*chance.choices(answers, k=4), f"That is $x_{{{student}}}$."])
        (folder / "answer.md").write_text(text, encoding="utf-8")
    grade = [FAIRMARK, "--course", "course", "grade", PRACTICE, "class", "--out", "out"]
    subprocess.run(list(map(str, grade)), cwd=home, check=True, capture_output=True)
    return home / "out"


def _spread(case: str, times: list[float]) -> list[str]:
    return [
        case,
        *(
            f"{ms:.0f}"
            for ms in (statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times))
        ),
    ]


def _rows(page: Page, address: str) -> Iterator[list[str]]:
    started = time.perf_counter()
    page.goto(address)
    yield [
        "Opening the list of questions, the first time",
        f"{1000 * (time.perf_counter() - started):.0f}",
        "",
        "",
    ]
    page.get_by_label("Your name").fill("Marker")
    page.keyboard.press("Enter")
    started = time.perf_counter()
    page.click("#first")
    page.wait_for_selector(".work")
    yield ["Opening a question", f"{1000 * (time.perf_counter() - started):.0f}", "", ""]
    page.evaluate(STOPWATCH)
    for count in range(1, MARKED + 1):
        page.wait_for_timeout(READING_MS)
        page.keyboard.press("1")
        page.keyboard.press("Enter")
        while page.evaluate("Math.min(times.next.length, times.saved.length)") < count:
            page.wait_for_timeout(20)
    if (tally := page.inner_text("#tally")) != f"{MARKED} of {SIZE}":
        raise SystemExit(f"Two keys an answer marked {tally}.")
    yield _spread("From Enter until the next answer is drawn", page.evaluate("times.next"))
    yield _spread("From a rubric key until it shows as saved", page.evaluate("times.saved"))


def time_app(folder: Path, browser: str) -> None:
    with subprocess.Popen(
        [FAIRMARK, "mark", folder, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as app:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=browser).new_page()
                heading = f"Marking {MARKED} of {SIZE:,} answers | Median, ms | 95th percentile | Slowest"
                table(heading, _rows(page, app.stdout.readline().strip()))
        finally:
            app.terminate()


def marking(home: Path, repeats: int) -> None:
    if not (browser := shutil.which("chromium")):
        raise SystemExit("The marking benchmark needs chromium on PATH.")
    time_app(_graded(home), browser)
