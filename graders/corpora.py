"""The rated sentences that several assignments are cut from, and the rule that keeps some of them unseen.

Files that students get are cut from sentences that are not reserved, and held-out rows from those that are.
"""

import html
import re
import tarfile
import tomllib
import zipfile
import zlib
from bisect import bisect
from pathlib import Path

FILES = {
    "movies": "movieReviewSnippets_GroundTruth.txt",
    "products": "amazonReviewSnippets_GroundTruth.txt",
    "posts": "tweets_GroundTruth.txt",
}
NOT_LETTERS = bytes(set(range(256)) - set(b"abcdefghijklmnopqrstuvwxyz"))
SPELLED_PUNCTUATION = re.compile(rb"-[lr][rsc]b-|&(?:amp|quot|lt|gt);")  # The Penn Treebank's and HTML's.
PIECE, STEP = 32, 8


def sentences(course, kind, reserved=False):
    """(rating, text) pairs of "movies", "products" or "posts". Ratings run from -4 to 4."""
    lines = (Path(course) / "data" / "vader" / FILES[kind]).read_text(encoding="utf-8").strip().split("\n")
    rows = (line.split("\t", 2) for line in lines)
    pairs = ((float(rating), " ".join(html.unescape(text).split())) for _, rating, text in rows)
    return [(rating, text) for rating, text in pairs if is_reserved(text) == reserved]


def five_classes(rating):
    """A rating from -4 to 4 as a class from 0 to 4. Each class spans a fifth of the scale."""
    return bisect([-2.4, -0.8, 0.8, 2.4], rating)


def is_reserved(text):
    """True of about one text in five, however it is spaced, capitalised or punctuated."""
    return zlib.crc32(_letters(text.encode())) % 5 == 0


def not_given(course, pairs):
    """The (rating, text) pairs whose text is in no file that any assignment provides.

    Only letters are compared. Editions also differ in accents and stray words, so a long text counts as given
    if PIECE + STEP letters of it in a row are.
    """
    given = b"\n".join(map(_letters, _provided(Path(course))))
    pieces = {given[start : start + PIECE] for start in range(0, len(given), STEP)}

    def is_given(letters):
        if len(letters) < PIECE + STEP:
            return letters in given
        return any(letters[start : start + PIECE] in pieces for start in range(len(letters) - PIECE + 1))

    return [(rating, text) for rating, text in pairs if not is_given(_letters(text.encode()))]


def _letters(data):
    return SPELLED_PUNCTUATION.sub(b"", data.lower()).translate(None, NOT_LETTERS)


def _provided(root):
    """The contents of every provided file, those in folders and archives included."""
    settings = (path.read_text(encoding="utf-8-sig") for path in root.glob("graders/*/assignment.toml"))
    sources = {root / path for text in settings for path in tomllib.loads(text).get("provides", {}).values()}
    for source in sorted(sources):
        # A source that is missing has yet to be built, and holds nothing.
        for path in filter(Path.is_file, [source, *sorted(source.rglob("*"))]):
            yield from contents(path)


def contents(path):
    """The bytes of each file in an archive, less hidden ones; or those of a plain file."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            files = {info.filename: archive.read(info) for info in archive.filelist if not info.is_dir()}
    elif path.name.endswith((".tar.gz", ".tgz")):
        with tarfile.open(path) as archive:
            files = {info.name: archive.extractfile(info).read() for info in archive if info.isfile()}
    else:
        return [path.read_bytes()]
    return [data for name, data in files.items() if not Path(name).name.startswith(".")]
