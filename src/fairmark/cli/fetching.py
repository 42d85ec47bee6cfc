"""In a kit, fetches the libraries that a student's code needs, since a sandbox cannot do that itself."""

import re
import sys
from collections.abc import Callable, Iterable

from fairmark.authoring.kit.libraries import CannotInstall, fetcher
from fairmark.core.result import Result
from fairmark.core.text import printable
from fairmark.grading.grader import Grader
from fairmark.submission.files import Submission
from fairmark.submission.statements import imports_in

_IMPORT_ERROR = re.compile(r"(?:ImportError|ModuleNotFoundError): (.*)")


def with_libraries_fetched(grader: Grader, submission: Submission, grade: Callable[[], Result]) -> Result:
    """What the code imports is fetched first. What a library asks for in its turn shows only as it fails."""
    if not fetcher():
        return grade()
    package = grader.package(submission)
    _fetch({name.partition(".")[0] for name in imports_in(package.statements)} - package.modules.keys())
    while _fetch(_named_in_import_errors(result := grade())):
        print("\nChecking again, now that the library is there.\n", flush=True)
    return result


def _fetch(modules: Iterable[str]) -> bool:
    try:
        return bool((finder := fetcher()) and finder.fetch(modules))
    except CannotInstall as error:  # The checks that do without it can still run.
        print(
            printable(f"{error}\nChecks that need that library will fail until it is there."), file=sys.stderr
        )
        return False


def _named_in_import_errors(result: Result) -> set[str]:
    troubles = [failure.trouble for check in result.checks for failure in check.failures]
    texts = "\n".join([*result.notes, *(f"{each.what}\n{each.origin}" for each in troubles if each)])
    return {word.lower() for text in _IMPORT_ERROR.findall(texts) for word in re.findall(r"\w+", text)}
