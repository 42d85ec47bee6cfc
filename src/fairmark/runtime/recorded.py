"""The channel to the reference, whose answers are recorded once and replayed for every student."""

import hashlib

from fairmark.core.errors import GraderError
from fairmark.runtime.case import Case
from fairmark.runtime.channels import Live, Needs, ReferenceFailed
from fairmark.runtime.failure import Failure
from fairmark.runtime.questions import are_alike, outline
from fairmark.runtime.replies import Reply
from fairmark.runtime.runner import Files


class Recorded:
    """The reference. It runs only when a case asks what the recording does not hold."""

    is_reference = True

    def __init__(self, live: Live | None, files: Files) -> None:
        self.live, self.files = live, files
        self.label = repr(sorted(files.items())).encode() if files else b""

    def branch(self, files: Files, script: bool = False) -> "Recorded":
        return Recorded(self.live and self.live.branch(files, script), files)

    def close(self) -> None:
        if self.live:
            self.live.close()

    def exchange(self, message: bytes, needs: Needs, case: Case) -> bytes:
        digest = hashlib.blake2b(self.label + message, digest_size=8).digest()
        step = len(case.asked)
        if case.played is None and step < len(case.tape) and self.fits(case.tape[step][0], digest, message):
            case.asked.append((self, message, needs))
            return case.tape[step][1]
        if not self.live:
            raise GraderError("The check asks the reference a question that the kit has no answer to.")
        try:
            if case.played is None:  # The reference must first catch up with what was answered for it.
                case.played = []
                for channel, earlier, its_needs in case.asked:
                    channel.exchange(earlier, its_needs, case)
            reply = self.live.exchange(message, needs, case)
        except Failure as failure:
            raise ReferenceFailed(failure.message) from None
        case.played.append((digest + outline(message, self.files), reply))
        return reply

    def fits(self, recorded: bytes, digest: bytes, message: bytes) -> bool:
        """In a kit, another platform's arithmetic may change the last digits of an argument."""
        return recorded[:8] == digest or (
            not self.live and are_alike(recorded[8:], outline(message, self.files))
        )

    def trouble(self, reply: Reply) -> BaseException:
        return ReferenceFailed(str(self.live.trouble(reply)) if self.live else reply.kind)
