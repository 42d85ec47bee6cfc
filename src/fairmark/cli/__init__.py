"""The `fairmark` command.

Each command is a module here with a docstring, `add_arguments(parser)` and `run(args) -> int`. It imports
what it needs inside `run`, so that `--help` stays quick.
"""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from fairmark.core.errors import FairmarkError

if TYPE_CHECKING:
    import argparse

COMMANDS = ("list", "check", "grade", "export", "demo", "new", "build", "audit", "handout", "bundle")

# Graders must behave alike on every machine and run: same set order, same sums, same text encoding.
STEADY_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


def build_parser(commands: tuple[str, ...] = COMMANDS) -> "argparse.ArgumentParser":
    import argparse  # Not before the restart.
    from pathlib import Path

    parser = argparse.ArgumentParser(prog="fairmark", description="Check and grade Python assignments.")
    course_help = "the course to use (default: the nearest one, else the packaged one)"
    parser.add_argument("--course", type=Path, metavar="DIR", help=course_help)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in commands:
        module = import_module(f"fairmark.cli.{name}")
        command = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument(
            "--course", type=Path, metavar="DIR", default=argparse.SUPPRESS, help=course_help
        )
        command.set_defaults(run=module.run)
    return parser


def main() -> int:
    words = sys.argv[1:]
    named = tuple(name for name in COMMANDS if words[:1] == [name])
    if words[:1] != ["list"] and not STEADY_ENVIRONMENT.items() <= dict(os.environ).items():
        return _restart_steady(words)
    # Imports make many objects and little garbage, and at exit none of it needs collecting.
    gc.set_threshold(10_000, 2, 5)
    atexit.register(gc.freeze)
    args = build_parser(named or COMMANDS).parse_args(words)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        return int(args.run(args))
    except KeyboardInterrupt:
        return _complain("Stopped.", status=130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except FairmarkError as error:
        return _complain(str(error))
    except OSError as error:
        return _complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except Exception as error:
        if os.environ.get("FAIRMARK_DEBUG"):
            raise
        return _complain(f"A fault in fairmark itself: {error!r}. Set FAIRMARK_DEBUG=1 to see where.")


def _restart_steady(words: list[str]) -> int:
    # -P keeps the working folder, which may be a student's, off the import path.
    command = [sys.executable, "-P", "-m", "fairmark", *words]
    environment = os.environ | STEADY_ENVIRONMENT
    if sys.platform == "win32":  # There, exec would hand the prompt back before the work is done.
        import subprocess

        return subprocess.call(command, env=environment)
    os.execve(sys.executable, command, environment)


def _complain(message: str, status: int = 2) -> int:
    from fairmark.core.text import printable

    print(f"fairmark: {printable(message)}", file=sys.stderr)
    return status
