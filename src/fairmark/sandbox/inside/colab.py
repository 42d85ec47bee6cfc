"""Stands in for `google.colab`, whose only use to most notebooks is to get at their data."""

from pathlib import Path
from types import SimpleNamespace

from fairmark.sandbox.inside import paths


def _nothing(*args: object, **kwargs: object) -> None:
    pass


class _Uploads(dict[str, bytes]):
    def __missing__(self, name: str) -> bytes:
        """Colab numbers a file that is uploaded twice, as in "wine (1).csv"."""
        return Path(paths.located(name)).read_bytes()


def _upload(*args: object, **kwargs: object) -> dict[str, bytes]:
    """As if every provided and handed-in file had been chosen."""
    files = [path for path in map(Path, paths.known) if path.is_file()]
    return _Uploads({path.name: path.read_bytes() for path in files})


files = SimpleNamespace(upload=_upload, download=_nothing, view=_nothing)
drive = SimpleNamespace(mount=_nothing, flush_and_unmount=_nothing)
auth = SimpleNamespace(authenticate_user=_nothing)
output = SimpleNamespace(clear=_nothing, enable_custom_widget_manager=_nothing)
cv2_imshow = _nothing
