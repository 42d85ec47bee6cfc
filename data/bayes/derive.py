"""Makes the reviews that the bayes assignment provides. Needs what data/markov/derive.py needs."""

import gzip
import io
import runpy
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "graders"))

from corpora import five_classes, sentences  # noqa: E402


def main() -> None:
    is_clean = runpy.run_path(str(HERE.parent / "markov" / "derive.py"))["is_clean"]
    rated = [(five_classes(rating) + 1, text) for rating, text in sentences(HERE.parent.parent, "movies")]
    reviews = [(stars, text.encode()) for stars, text in rated if stars in (1, 5) and is_clean(text)]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for number, (stars, data) in enumerate(reviews, 1):
            member = tarfile.TarInfo(f"movies_reviews/movies-{stars}-{number}.txt")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    (HERE / "movies_reviews.tar.gz").write_bytes(gzip.compress(packed.getvalue(), mtime=0))


if __name__ == "__main__":
    main()
