"""A course with one small check for each line of a table, graded in the test's own process."""

from contextlib import contextmanager
from textwrap import dedent

from fairmark.core.course import Course
from fairmark.submission.samples import patched, reference_submission
from support.graders import WordedGrader


def write_dice(root, solution, header, bodies, toml=""):
    """`bodies` has each check's code, by name."""
    checks = (
        f"@check('dice.py', points=1)\ndef test_{name}(student, reference):\n    'A check.'\n    {body}\n"
        for name, body in bodies.items()
    )
    for name, text in {
        "solutions/dice/dice.py": solution,
        "graders/dice/assignment.toml": f'title = ""\npoints = {len(bodies)}\nfiles = ["dice.py"]\n{toml}',
        "graders/dice/test_dice.py": header + "".join(checks),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Course(root).assignment("dice")


@contextmanager
def dice_judge(*args, **options):
    """Gives a function from a check's name, and a patch to the solution, to that check's result."""
    assignment = write_dice(*args, **options)
    with WordedGrader(assignment, 0, confine=None) as grader:

        def judge(name, patch=""):
            submission = patched(reference_submission(assignment), dedent(patch))
            return grader.grade(submission, lambda check: check.id.endswith(f"::test_{name}")).checks[0]

        judge.grader = grader
        yield judge
