"""The course's correct programs, from which a repair for staff may take a line."""

import re

from fairmark.core.course import Assignment
from fairmark.core.names import folded
from fairmark.grading.repair.draft import Draft
from fairmark.grading.repair.program import Function, functions_in
from fairmark.submission.samples import correct_samples, reference_submission
from fairmark.submission.source import Source

MAX_MODELS = 6  # For one search.
_SHAPE = re.compile(
    r"\.\w+|\w+\(|\b(?:for|while|if|elif|else|in|not|and|or|return|break)\b|[-+*/<>=!]+|[\[{:]"
)


class Models:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.drafts: dict[str, list[Draft]] = {}
        self.chosen: dict[Function, list[Draft]] = {}

    def read(self) -> dict[str, list[Draft]]:
        """Each different version of each function, by its name. The reference's comes first."""
        if self.drafts:
            return self.drafts
        programs = [reference_submission(self.assignment)]
        programs += [sample.submission for sample in correct_samples(self.assignment)]
        files = dict.fromkeys(
            pair for each in programs for pair in each.files.items() if pair[0].endswith(".py")
        )
        functions = {function.text: function for pair in files for function in functions_in(Source(*pair))}
        for function in functions.values():
            if function.is_editable:
                self.drafts.setdefault(folded(function.name), []).append(Draft(function.text))
        return self.drafts

    def like(self, function: Function) -> list[Draft]:
        """The reference's version of a function, and the samples' versions that are most like it."""
        if function not in self.chosen:
            shape, drafts = _shape(function.text), self.read().get(folded(function.name), [])
            samples = sorted(drafts[1:], key=lambda draft: len(shape ^ _shape(draft.text)))
            self.chosen = {function: [*drafts[:1], *samples][:MAX_MODELS]}
        return self.chosen[function]


def _shape(text: str) -> set[str]:
    """The keywords, operators and calls in some code, which leave its variables out."""
    return set(_SHAPE.findall(text))
