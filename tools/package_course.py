"""Build hook: put this repository's course in the wheel, so that `fairmark demo` works anywhere."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COURSE_FOLDERS = ("solutions", "stubs", "graders", "fixtures", "data")


class PackageCourse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # An editable install finds the course in its checkout.
            return
        root = Path(self.root)
        for folder in COURSE_FOLDERS:
            for path in (root / folder).rglob("*"):
                if path.is_file() and "__pycache__" not in path.parts:
                    name = path.relative_to(root).as_posix()
                    build_data["force_include"][str(path)] = f"fairmark/_course/{name}"
