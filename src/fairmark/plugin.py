"""The pytest plugin. `FAIRMARK_SUBMISSION=DIR pytest graders/markov` checks a submission with no other tool;
without the variable it checks the reference. `FAIRMARK_SEED` picks the cases, and `FAIRMARK_NO_SANDBOX=1`
runs the submission unconfined."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from fairmark.core.errors import FairmarkError

_COLLECTED = pytest.StashKey[dict[Path, list[pytest.Item]]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "check(target, points): a check that fairmark grades")
    config.stash[_COLLECTED] = {}


def _only_in_checks(name: str) -> None:
    pytest.fail(f"The fixture {name!r} needs a test with @check, in a course's graders.", pytrace=False)


@pytest.fixture
def student() -> None:
    """The submission, whose functions run in the sandbox."""
    _only_in_checks("student")


@pytest.fixture
def reference() -> None:
    """The solution, whose answers are recorded once."""
    _only_in_checks("reference")


def _assignment_folder(item: pytest.Item) -> Path | None:
    if not item.get_closest_marker("check"):
        return None
    return next((folder for folder in item.path.parents if (folder / "assignment.toml").is_file()), None)


def pytest_itemcollected(item: pytest.Item) -> None:
    if folder := _assignment_folder(item):
        item.config.stash[_COLLECTED].setdefault(folder, []).append(item)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Hand each check to the engine, which replays recorded cases where pytest would call the function."""
    selected = set(items)
    replacements: dict[pytest.Item, pytest.Item] = {}
    for folder, collected in config.stash[_COLLECTED].items():
        session = _Session(folder, collected, selected)
        for item in session.selected:
            assert item.parent
            replacements[item] = CheckItem.from_parent(item.parent, name=item.name, test=item, run=session)
    items[:] = [replacements.get(item, item) for item in items]


class _Session:
    """Grades an assignment's selected checks together, when the first is run."""

    def __init__(self, folder: Path, collected: list[pytest.Item], selected: set[pytest.Item]) -> None:
        self.folder, self.collected = folder, collected
        self.selected = [item for item in collected if item in selected]
        self.results: dict[pytest.Item, Any] | FairmarkError | None = None

    def result(self, item: pytest.Item) -> Any:
        if self.results is None:
            try:
                self.results = dict(self.grade())
            except (FairmarkError, OSError, ValueError) as error:
                self.results = FairmarkError(error)
        if isinstance(self.results, FairmarkError):
            pytest.fail(str(self.results), pytrace=False)
        return self.results[item]

    def grade(self) -> Iterator[tuple[pytest.Item, Any]]:
        from fairmark.core.course import Course
        from fairmark.grading.cache import user_cache
        from fairmark.grading.grader import Grader
        from fairmark.submission.files import read_submission
        from fairmark.submission.samples import reference_submission

        assignment = Course(self.folder.parent.parent).assignment(self.folder.name)
        path, seed = os.environ.get("FAIRMARK_SUBMISSION"), int(os.environ.get("FAIRMARK_SEED", "0"))
        provided = assignment.settings.provides
        submission = read_submission(Path(path), provided) if path else reference_submission(assignment)
        options: dict[str, Any] = {"cache": user_cache(), "hints": bool(path), "items": self.collected}
        is_own = not path or assignment.is_kit or Course(assignment.root).wrote(Path(path))
        confine = False if os.environ.get("FAIRMARK_NO_SANDBOX") else None if is_own else True
        with Grader(assignment, seed, confine=confine, **options) as grader:
            items = dict(zip(grader.checks, self.collected, strict=True))
            wanted = [check for check, item in items.items() if item in self.selected]
            grader.prepare(wanted.__contains__, jobs=1)
            result = grader.grade(submission, wanted.__contains__)
        return zip(self.selected, result.checks, strict=True)


class CheckItem(pytest.Item):
    def __init__(self, *, test: pytest.Item, run: _Session, **options: Any) -> None:
        super().__init__(**options)
        self.test, self.run = test, run

    def runtest(self) -> None:
        from fairmark.views.terminal import details

        result = self.run.result(self.test)
        if result.verdict == "manual":
            pytest.skip("A person marks this part.")
        if result.verdict != "passed":
            pytest.fail("\n".join([f"{result.title} ({result.verdict})", *details(result)]), pytrace=False)

    def reportinfo(self) -> tuple[os.PathLike[str] | str, int | None, str]:
        return self.test.reportinfo()
