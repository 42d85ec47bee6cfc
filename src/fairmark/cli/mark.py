"""`fairmark mark`."""

import argparse
import signal
import sys
from pathlib import Path

from fairmark.core.text import printable
from fairmark.marking.server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that `grade --out` wrote")
    parser.add_argument(
        "--port", type=int, metavar="N", help="default: 8642, or any free one if that is taken"
    )


def run(args: argparse.Namespace) -> int:
    def announce(address: str) -> None:
        advice = "Open that address in a browser. Whoever has it can read and change the marks. Ctrl-C stops."
        print(f"{address}\n{advice}", flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if problem := serve(args.folder, args.port, announce):
        print(f"fairmark: {printable(problem)}", file=sys.stderr)
    return 0
