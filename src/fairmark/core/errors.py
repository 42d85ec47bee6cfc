"""The errors that reach users as a message, never as a traceback."""


class FairmarkError(Exception):
    """A wrong call or bad input. The message names the cause."""


class GraderError(FairmarkError):
    """A fault in a course or in fairmark itself. It is never a student's zero."""


class SubmissionRefused(FairmarkError):
    """A submission that cannot be read safely. The rest of the class goes on."""
