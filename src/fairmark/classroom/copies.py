"""Chooses what to keep of a hand-in, so that it can be marked and shown without its download."""

from collections.abc import Collection

from fairmark.core.names import folded
from fairmark.submission.files import Submission
from fairmark.submission.kinds import is_code

MAX_FILES = 300
MAX_OTHER_BYTES = 200_000  # Of a file that is neither wanted nor a document, and so is likely to be data.
DOCUMENTS = (".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".md", ".tex", ".html")
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".heic")
MODELS = (".pickle", ".pkl", ".pt", ".joblib")  # These are often named after the code that saved them.


def worth_keeping(submission: Submission, wanted: Collection[str]) -> Submission:
    """The hand-in, less large data. Its notes are the names of the files that were left out."""
    files = submission.files
    if len(files) <= MAX_FILES and all(len(data) <= MAX_OTHER_BYTES for data in files.values()):
        return Submission(files)
    stems = tuple(map(_stem, wanted))

    def rank(name: str) -> int:
        if name in wanted or (_stem(name).startswith(stems) and not name.lower().endswith(MODELS)):
            return 0
        if is_code(name) or name.lower().endswith(DOCUMENTS + IMAGES):
            return 1
        return 2 if len(files[name]) <= MAX_OTHER_BYTES else 3

    kept = {
        name
        for name in sorted(files, key=lambda name: (rank(name), name.count("/")))[:MAX_FILES]
        if rank(name) < 3
    }
    left_out = [name for name in files if name not in kept]
    return Submission({name: data for name, data in files.items() if name in kept}, left_out[:MAX_FILES])


def _stem(path: str) -> str:
    return folded(path.rpartition("/")[2].partition(".")[0])
