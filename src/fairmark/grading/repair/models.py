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
        self.own: set[Draft] = set()  # The reference's.
        self.chosen: dict[Function, list[Draft]] = {}

    def read(self) -> dict[str, list[Draft]]:
        """Each different version of each function, by its name."""
        if self.drafts:
            return self.drafts
        reference = reference_submission(self.assignment).files
        programs = [reference, *(sample.submission.files for sample in correct_samples(self.assignment))]
        texts = set()
        for name, data in dict.fromkeys(pair for files in programs for pair in files.items()):
            for function in functions_in(Source(name, data)) if name.endswith((".py", ".ipynb")) else ():
                if function.text not in texts and function.is_editable:
                    texts.add(function.text)
                    draft = Draft(function.text)
                    self.drafts.setdefault(folded(function.name), []).append(draft)
                    self.own.update([draft] if reference.get(name) == data else [])
        return self.drafts

    def like(self, function: Function) -> list[Draft]:
        """The reference's version of a function, and the samples' versions that are most like it."""
        if function not in self.chosen:
            shape, drafts = _shape(function.text), self.read().get(folded(function.name), [])
            ranked = sorted(drafts, key=lambda it: (it not in self.own, len(shape ^ _shape(it.text))))
            self.chosen = {function: ranked[:MAX_MODELS]}
        return self.chosen[function]


def _shape(text: str) -> set[str]:
    """The keywords, operators and calls in some code, which leave its variables out."""
    return set(_SHAPE.findall(text))
