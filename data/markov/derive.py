"""Makes the files that the markov assignment provides. Needs `pip install better-profanity==0.7.0`."""

import csv
import re
import sys
from importlib.resources import files
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path.insert(0, str(ROOT / "graders"))

import corpora  # noqa: E402

LISTED = set((files("better_profanity") / "profanity_wordlist.txt").read_text(encoding="utf-8").split("\n"))
HARMLESS = {"god", "gay", "gays", "kill", "murder", "organ", "stupid", "ugly", "virgin", "woody"}
# The list has whole words only, and misses these inside hashtags and compounds.
STEMS = re.compile(r"fuck|shit|bitch|bastard|slut|damn|\bcrap|sucks|\bdicking|darke?y|squaw\b")
LONGEST_POEM = 500  # Words.
SMALL_POSTS = 200


def is_clean(text: str) -> bool:
    lower = text.lower()
    return not STEMS.search(lower) and not (set(re.findall(r"[a-z]+", lower)) & LISTED) - HARMLESS


def blake() -> list[str]:
    """The Songs of Innocence and of Experience. A title is a line in capitals."""
    songs = (HERE / "raw" / "blake-poems.txt").read_text(encoding="utf-8").split("\nAPPENDIX")[0]
    return re.split(r"(?m)^ [A-Z][A-Z ,'-]+$", songs)[1:]


def whitman() -> list[str]:
    """Leaves of Grass, less its headings and section numbers. A title is a line that starts with a brace."""
    leaves = (HERE / "raw" / "whitman-leaves.txt").read_text(encoding="utf-8")
    return re.split(r"(?m)^}.*$", re.sub(r"(?m)^ *(\d+|\[[^\]]*\])$", "", leaves))[1:]


def write_lines(name: str, texts: list[str]) -> None:
    lines = "".join(" ".join(text.split()) + "\n" for text in texts)
    (HERE / name).write_text(lines, encoding="utf-8", newline="\n")


def main() -> None:
    songs, leaves = (
        [poem for poem in poems if 0 < len(poem.split()) <= LONGEST_POEM and is_clean(poem)]
        for poems in (blake(), whitman())
    )
    write_lines("verseSmall.txt", songs)
    write_lines("verseFull.txt", songs + leaves)

    # Names and links were blanked out at the source, and the blanks would be the commonest words of all.
    # Plain ASCII opens alike on every system.
    posts = [
        re.sub(r"@anonymous\S*|\S*url_removed\S*", "", text) for _, text in corpora.sentences(ROOT, "posts")
    ]
    posts = [post for post in posts if post.strip() and post.isascii() and is_clean(post)]
    write_lines("postsSmall.txt", posts[:SMALL_POSTS])
    write_lines("postsFull.txt", posts)

    reviews = [
        (corpora.five_classes(rating), text)
        for rating, text in corpora.sentences(ROOT, "movies")
        if is_clean(text)
    ]
    with (HERE / "movieReviews.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("Rating", "Review"), *reviews])


if __name__ == "__main__":
    main()
