"""Searches a kit for what it must not hold. It shares no logic with the code that makes kits."""

import ast
import io
import json
import re
import tarfile
import zipfile

SHORTEST = 24  # Letters and digits. Shorter lines are written alike by chance.
ROWS = 60  # Of each held-out file.


def squeezed(data):
    """Without the spacing, quoting and escapes that differ between Python, JSON, pickles and notebooks."""
    return re.sub(rb"\\[nt]|\W", b"", data if isinstance(data, bytes) else data.encode())


def unpacked(name, data):
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [(inner, archive.read(inner)) for inner in archive.namelist()]
    elif name.endswith((".tar", ".gz", ".tgz")):
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            members = [(info.name, archive.extractfile(info).read()) for info in archive if info.isfile()]
    else:
        return name.encode() + b"\n" + data
    return b"\n".join(unpacked(*member) for member in members)


def text_of(paths):
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def code_lines(text):
    return [line for line in text.split("\n") if not re.match(r"\s*(import |from \S+ import |@)", line)]


def functions(path):
    text = path.read_text(encoding="utf-8")
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef):
            hidden = any("hidden=True" in ast.unparse(decorator) for decorator in node.decorator_list)
            yield node.name, ast.get_source_segment(text, node), hidden


def held_out_rows(assignment):
    given = {*assignment.settings.provides.values(), *assignment.settings.public}
    for path in assignment.fixtures.glob("*.*"):
        if path.relative_to(assignment.root).as_posix() not in given:
            text = path.read_text(encoding="utf-8")
            if path.suffix == ".json":
                rows = [str(row) for row in json.loads(text).get("test", ())]
            else:
                rows = text.split("\n")[1:]
            yield from (row.partition(",")[2] or row for row in rows[:: len(rows) // ROWS + 1])
            yield text[-400:]


def secrets(assignment):
    """By kind, the pieces of text whose presence is a leak."""
    stubs = text_of(assignment.stubs / file for file in assignment.settings.files)
    solutions = text_of(assignment.solutions.glob("*.py"))
    marked = "\n".join(re.findall(r"# BEGIN SOLUTION(.*?)# END SOLUTION", solutions, re.DOTALL))
    written = text_of(path for path in assignment.solutions.glob("*.txt"))
    graders = [found for path in assignment.graders.glob("*.py") for found in functions(path)]
    hidden = [(name, source) for name, source, is_hidden in graders if is_hidden]
    others = squeezed("\n".join(source for _, source, is_hidden in graders if not is_hidden))
    mistakes = sorted((assignment.fixtures / "mistakes").rglob("*.py"))
    samples = [*mistakes, *(assignment.fixtures / "correct").rglob("*.py")]
    # A mistake's docstring is its hint, which students are meant to see.
    sample_code = [re.sub(r'\A""".*?"""', "", text_of([path]), flags=re.DOTALL) for path in samples]
    lines = {
        "solution": code_lines(marked) + written.split("\n"),
        "hidden check": [
            line for _, source in hidden for line in code_lines(source) if squeezed(line) not in others
        ],
        "sample": code_lines("\n".join(sample_code)),
        "held-out row": list(held_out_rows(assignment)),
    }
    told = squeezed(stubs + text_of([assignment.stubs / "README.md"]))
    found = {
        kind: {line for line in pieces if len(squeezed(line)) >= SHORTEST and squeezed(line) not in told}
        for kind, pieces in lines.items()
    }
    found["hidden check"] |= {f"def {name}(student" for name, _ in hidden}
    return found


def leaks(assignment, kit):
    """Pairs of a kind of leak and its text."""
    files = [path for path in sorted(kit.rglob("*")) if path.is_file()]
    contents = squeezed(b"\n".join(unpacked(str(path.relative_to(kit)), path.read_bytes()) for path in files))
    for kind, pieces in secrets(assignment).items():
        yield from ((kind, piece.strip()) for piece in sorted(pieces) if squeezed(piece) in contents)
    for path in files:
        parts = {*path.relative_to(kit).parts, path.suffix}
        if parts & {"_course", "solutions", "mistakes", "correct", ".pyc"}:
            yield "file", str(path)
    course = kit / ".fairmark" / "course"
    recording = (course / "graders" / assignment.name / "recording.bin").read_bytes()
    for path in (assignment.fixtures / "mistakes").glob("*.py"):
        if (
            bytes([0xA0 + len(path.stem)]) + path.stem.encode() + b"\x82" in recording
        ):  # As a MessagePack key.
            yield "mistake's name", path.stem
    modules = list((course / "graders").rglob("*.py"))
    for name, _, _ in (found for path in modules for found in functions(path)):
        if not name.startswith("test_") and len(re.findall(rf"\b{name}\b", text_of(modules))) == 1:
            yield "unused helper", name
