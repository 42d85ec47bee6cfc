"""The `grader` that a notebook imports from its kit.

This runs in the student's kernel, so it uses only the standard library and IPython, in their older versions
too. It notes each cell that is run, and leaves the checking to `check.py`, in a process of its own.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from IPython.core.getipython import get_ipython
from IPython.display import display


class Grader:
    """Checks this notebook as it is now: `grader.check("q1")`, or `grader.check_all()`."""

    def __init__(self, kit: str) -> None:
        self._kit = Path(kit)
        self._shell: Any = cast(Any, get_ipython)()
        self._runs: list[dict[str, Any]] = []  # As `submission.cells.unsaved.Run` has them.
        self._notebook: Path | None = None
        if self._shell is not None:
            names = self._shell.user_ns  # Where Jupyter and VS Code put the notebook's path.
            path = names.get("__vsc_ipynb_file__") or names.get("__session__")
            if path:  # Older servers give it from their own folder, and not from the kernel's.
                self._notebook = Path(path if Path(path).is_absolute() else Path(path).name).resolve()
            self._runs = [{"text": text} for text in self._shell.history_manager.input_hist_raw]
            self._shell.events.register("pre_run_cell", self._before_cell)
            self._shell.events.register("post_run_cell", self._after_cell)

    def _saved(self) -> int:
        """Changes whenever the notebook is saved."""
        with suppress(OSError):
            return self._notebook.stat().st_mtime_ns if self._notebook else 0
        return 0

    def _before_cell(self, info: Any) -> None:
        saved = self._saved()
        with suppress(AttributeError, KeyError):
            deleted = self._shell.kernel.get_parent()["metadata"]["deletedCells"]
            self._runs += [{"id": name, "text": "", "saved": saved} for name in deleted]
        self._runs.append({"id": getattr(info, "cell_id", None) or "", "text": info.raw_cell, "saved": saved})

    def _after_cell(self, result: Any) -> None:
        if self._runs and result and not result.success:
            is_void = bool(result.error_before_exec) or isinstance(result.error_in_exec, KeyboardInterrupt)
            self._runs[-1].update(raised=True, is_void=is_void)

    def check_all(self) -> None:
        """Check every question."""
        self.check("")

    def check(self, question: str) -> None:
        """Run the cells up to this question's end, as the grader will, and show how its checks go."""
        with tempfile.TemporaryDirectory(prefix="fairmark-") as folder:
            request, page, text = (Path(folder, name) for name in ("request.json", "page.html", "text"))
            saved = self._saved()
            notebook = str(self._notebook) if saved else ""
            asked = {"question": str(question), "notebook": notebook, "saved": saved, "runs": self._runs}
            request.write_text(json.dumps({**asked, "page": str(page)}), encoding="utf-8")
            self._call(request, text)
            shown = {"text/plain": text.read_text(encoding="utf-8", errors="replace").strip()}
            if page.exists():
                shown["text/html"] = page.read_text(encoding="utf-8")
        if shown["text/plain"]:
            display(shown, raw=True)  # type: ignore[no-untyped-call]

    def _call(self, request: Path, text: Path) -> None:
        command = [sys.executable, str(self._kit / "check.py"), "--cell", str(request)]
        with text.open("wb") as output:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)
        with child:
            try:
                for line in child.stderr or ():  # Errors, and word of the first run's set-up.
                    print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)
            except KeyboardInterrupt:
                child.terminate()
                print("The check was stopped.", file=sys.stderr)
