"""Makes the zip that Gradescope builds an autograder from."""

import io
import json
import math
import secrets
import stat
import sys
import tempfile
import zipfile
from pathlib import Path

import msgspec

from fairmark.authoring.gradescope import autograder
from fairmark.authoring.rehearsal import rehearse
from fairmark.authoring.shipping import require_solutions, ship_engine, template, write_text
from fairmark.classroom.folder import SEED_BITS
from fairmark.core.course import Assignment
from fairmark.core.errors import FairmarkError
from fairmark.core.steady import STEADY_ENVIRONMENT
from fairmark.grading.collect import Check
from fairmark.grading.grader import Grader
from fairmark.grading.portable import pack
from fairmark.grading.provenance import files_in
from fairmark.views import gradescope

SCRIPTS = ("setup.sh", "run_autograder")
USABLE_TIME = 0.9  # The share of the platform's limit, which may include starting the container.
LEAST_MEMORY_MB = 384
MOST_MINUTES = 40


def make_bundle(
    assignment: Assignment, out: Path, seed: int | None, options: autograder.Options
) -> list[Check]:
    require_solutions(assignment)
    if out.suffix != ".zip" or out.is_dir():
        raise FairmarkError(f"--out must name a file that ends in .zip, and {out} does not.")
    if not 0 < options.minutes <= MOST_MINUTES:
        raise FairmarkError(
            f"--minutes must be more than 0, and at most {MOST_MINUTES}: Gradescope stops there."
        )
    if options.memory_mb < LEAST_MEMORY_MB:
        raise FairmarkError(f"--memory must be at least {LEAST_MEMORY_MB}.")
    if seed == 0:
        raise FairmarkError("Seed 0 gives the cases of the students' kit. Use another, or leave --seed out.")
    limited = autograder.within_memory(assignment, options)
    with Grader(limited, seed or secrets.randbits(SEED_BITS), confine=None) as grader:
        course = pack(grader)
        rehearse(grader)
    with tempfile.TemporaryDirectory(prefix="fairmark-bundle-") as temporary:
        folder = Path(temporary)
        (folder / autograder.COURSE).write_bytes(course)
        (folder / autograder.OPTIONS).write_bytes(msgspec.json.encode(options))
        modules = [*assignment.graders.rglob("*.py"), *assignment.solutions.rglob("*.py")]
        sources = [path.read_text(encoding="utf-8-sig") for path in modules if path.name != "build.py"]
        ship_engine(assignment, sources, folder)
        _write_scripts(folder, options)
        data = _zipped(folder)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.touch(0o600)
    out.write_bytes(data)
    return grader.checks


def _write_scripts(folder: Path, options: autograder.Options) -> None:
    values = {
        "@PREAMBLE@": template("bundle/preamble.sh").strip(),
        "@STEADY@": " ".join(f"{name}={value}" for name, value in STEADY_ENVIRONMENT.items()),
        "@PYTHON@": "{}.{}".format(*sys.version_info),
        "@SECONDS@": str(math.ceil(options.minutes * 60 * USABLE_TIME)),
        "@FAULT@": json.dumps(gradescope.notice(gradescope.OUR_FAULT, [])),
    }
    for name in SCRIPTS:
        text = template(f"bundle/{name}")
        for key, value in values.items():
            text = text.replace(key, value)
        write_text(folder / name, text)


def _zipped(folder: Path) -> bytes:
    """With the modes that Linux needs, whichever system this is."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in files_in([folder]):
            info = zipfile.ZipInfo.from_file(path, path.relative_to(folder))
            info.create_system = 3
            info.external_attr = (stat.S_IFREG | (0o755 if info.filename in SCRIPTS else 0o644)) << 16
            archive.writestr(info, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return data.getvalue()
