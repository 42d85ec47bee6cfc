"""Serves the app on the loopback address."""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from waitress.server import create_server

from fairmark.core.errors import FairmarkError
from fairmark.marking.app import MAX_REQUEST_BYTES, create_app
from fairmark.marking.desk import Desk

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8642  # A browser remembers the marker's name for each port.
THREADS = 16


def serve(folder: Path, port: int | None, announce: Callable[[str], None]) -> str:
    """Serve until Ctrl-C. Gives the reason why the pages were left out of date, if they were."""
    desk, token = Desk(folder), secrets.token_urlsafe(24)
    with _listen(port) as listener:
        logging.getLogger("waitress").setLevel(logging.ERROR)  # It warns of every request that has to wait.
        server = create_server(
            create_app(desk, token),
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        desk.publisher.start()
        with suppress(KeyboardInterrupt):
            announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/")
            server.run()
    desk.publisher.stop()
    return desk.publisher.problem


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(0)
        cause = (
            os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "It is out of range"
        )
        raise FairmarkError(f"Port {port} cannot be used: {cause}. Give another with --port.") from None
