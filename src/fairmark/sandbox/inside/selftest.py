"""Tries, from inside a sandbox, what a sandbox must not be able to do."""

import os
import socket
from collections.abc import Callable
from pathlib import Path


def breaches(canary: str, secrets: list[str], port: int, grader: int) -> list[str]:
    """What succeeded. The targets are the grader's own: a file that it made, and a loopback port."""

    def send() -> None:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.sendto(b"?", ("127.0.0.1", port))

    attempts: dict[str, Callable[[], object]] = {
        "read files outside its folder": Path(canary).read_bytes,
        "write outside its folder": lambda: Path(canary).write_bytes(b"?"),
        "change permissions outside its folder": lambda: Path(canary).chmod(0o600),
        "use the network": send,
        "signal the grader": lambda: os.kill(grader, 0),
    }
    for secret in secrets:
        attempts[f"read {secret}"] = Path(secret).read_bytes
    found = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except OSError:
            continue
        found.append(name)
    if not os.access(os.__file__, os.R_OK):
        found.append("not read the Python installation")
    return found
