"""Run in the peers' environment: prints every pair's score in a folder, from each tool with its defaults."""

import json
import sys
from pathlib import Path

import compare50
from compare50 import _api, _data, passes
from copydetect import CopyDetector


def by_compare50(folder: Path) -> list[tuple[str, str, float]]:
    """The ranking of its command, which is that of its first pass."""
    _api.Executor = _api.FauxExecutor
    preprocessor = _data.Preprocessor(passes.structure.preprocessors)
    works = [compare50.Submission(path, ["work.py"], preprocessor=preprocessor) for path in folder.iterdir()]
    with _api.progress_bar("", disable=True):
        scores = _api.rank(works, [], set(), passes.structure, n=len(works) ** 2)
    return [(each.sub_a.path.name, each.sub_b.path.name, float(each.score)) for each in scores]


def by_copydetect(folder: Path) -> dict[str, list[tuple[str, str, float]]]:
    """It gives the matched share of each file, and either of the two can be ranked by."""
    detector = CopyDetector(test_dirs=[str(folder)], extensions=["py"], silent=True, autoopen=False)
    detector.run()
    shares = [
        (Path(first).parent.name, Path(second).parent.name, detector.similarity_matrix[row, column])
        for row, first in enumerate(detector.test_files)
        for column, second in enumerate(detector.ref_files)
        if first < second
    ]
    return {
        f"copydetect, {name} share": [(first, second, float(pick(both))) for first, second, both in shares]
        for name, pick in (("larger", max), ("smaller", min))
    }


if __name__ == "__main__":
    given = Path(sys.argv[1])
    json.dump({"compare50": by_compare50(given), **by_copydetect(given)}, sys.stdout)
