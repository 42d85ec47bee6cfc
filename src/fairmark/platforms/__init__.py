"""A platform's download becomes one entry a student, and a sheet and a zip take grades and feedback back.

Each platform is one module, with:
- `recognise(nodes)`, how many of a folder's files and folders have the platform's names;
- `place(nodes, listing)`, which gives each of them to its student;
- `GRADEBOOK`, a `Gradebook`, if the platform takes a sheet of grades.
"""

from importlib import import_module
from types import ModuleType

# Each platform's module, and whether it takes a sheet. A download is tried on them in this order, so
# those with the most telling names come first. They are named, not imported, to keep `--help` quick.
PLATFORMS = {
    "gradescope": False,
    "moodle": True,
    "blackboard": True,
    "sakai": True,
    "canvas": True,
}
WITH_SHEETS = sorted(name for name, takes_sheet in PLATFORMS.items() if takes_sheet)


def platform(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
