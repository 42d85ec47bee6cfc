"""Tells the CPU time of students' code from the harness's, by sampling inside each sandbox.

A moment is the student's if any frame on the stack is in one of their files. All else is the harness's,
even drawing their figures, or calling a library's method on an object that they returned.
"""

import json
import re
import shutil
from pathlib import Path

from fairmark.core.course import Course

MARK = "sampled.txt"  # Only a submission with this file is sampled, so that recording is not counted.

_SAMPLER = """
import os, signal, time
from fairmark.sandbox.inside import agent
from fairmark.sandbox.inside import loader

log = os.path.exists({log!r}) and os.open({log!r}, os.O_WRONLY | os.O_APPEND)

def sample(_, frame):
    global last
    before, last = last, time.process_time()
    while frame and frame.f_code.co_filename not in loader.own_files:
        frame = frame.f_back
    if frame:
        os.write(log, b"%f " % (last - before))

def move_in(folder, plainly=agent.move_in):
    global last
    plainly(folder)
    if log and os.path.exists({mark!r}):
        last = time.process_time()
        signal.signal(signal.SIGPROF, sample)
        signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)

agent.move_in = move_in
"""


class SampledCourse:
    """A copy of a course, with the sampler in each assignment's `warm_up`."""

    def __init__(self, course: Course, root: Path) -> None:
        self.course, self.log = Course(root), root / "own-time"
        for part in ("solutions", "graders", "fixtures", "data"):
            shutil.copytree(course.root / part, root / part)
        sampler = _SAMPLER.format(log=str(self.log), mark=MARK)
        for assignment in map(self.course.assignment, course.names):
            toml = assignment.graders / "assignment.toml"
            rest = re.sub(r'(?ms)^warm_up = (""".*?"""|.*?)\n', "", toml.read_text())
            toml.write_text(f"warm_up = {json.dumps(assignment.settings.warm_up + sampler)}\n{rest}")

    def start(self) -> None:
        self.log.touch()

    def stop(self) -> float:
        """The students' time since `start`."""
        seconds = sum(map(float, self.log.read_text().split()))
        self.log.unlink()
        return seconds
