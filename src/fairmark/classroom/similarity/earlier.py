"""The downloads of earlier terms that a class is compared with. The output folder remembers them."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from fairmark.classroom.folder import EARLIER, STATE, OutputFolder
from fairmark.core.errors import FairmarkError
from fairmark.core.files import write_atomically
from fairmark.platforms.download import read_download
from fairmark.platforms.entries import Entry


class EarlierTerms:
    def __init__(self, folder: OutputFolder, expected: Collection[str]) -> None:
        self.folder, self.expected = folder, expected
        self.record = folder.path / EARLIER

    def choose(self, paths: Sequence[Path], submissions: Path) -> None:
        """Remember these in place of any others. A bad path is refused here, before any grading."""
        this_class = submissions.resolve()
        for path in paths:
            if path.resolve().is_relative_to(this_class):
                raise FairmarkError(f"{path} is this class's work. --earlier names another term's download.")
            if this_class.is_relative_to(path.resolve()):
                raise FairmarkError(f"{path} holds this class too. Give --earlier once for each other term.")
            if (path / STATE).is_dir():
                raise FairmarkError(f"{path} holds grades. --earlier names that term's download.")
            self.entries(path)
        whole = dict.fromkeys(str(path.resolve()) for path in paths)
        write_atomically(self.record, msgspec.json.encode(list(whole)))

    @cached_property
    def named(self) -> dict[str, Path]:
        """Each term is called after its folder or zip, or its whole path if those do not tell them apart."""
        try:
            whole = msgspec.json.decode(self.record.read_bytes(), type=list[str])
        except FileNotFoundError:
            return {}
        except ValueError:
            raise FairmarkError(
                f"{self.record} is damaged. Give --earlier again, or --earlier none."
            ) from None
        short = [Path(path).name.removesuffix(".zip") for path in whole]
        names = short if all(short) and len(set(short)) == len(short) else whole
        return dict(zip(names, map(Path, whole), strict=True))

    def entries(self, path: Path) -> list[Entry]:
        return read_download(path, [self.folder.path], self.expected).entries
