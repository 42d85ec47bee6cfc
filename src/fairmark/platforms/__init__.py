"""A platform's download becomes one entry a student, and a sheet and a zip take grades and feedback back.

Each platform is one module, with:
- `recognise(nodes)`, how many of a folder's files and folders have the platform's names;
- `place(nodes, listing)`, which gives each of them to its student;
- `GRADEBOOK`, a `Gradebook`, if the platform takes a sheet of grades.
"""

from fairmark.platforms import blackboard, canvas, gradescope, moodle, sakai

# A download is tried on them in this order, so those with the most telling names come first.
PLATFORMS = {
    "gradescope": gradescope,
    "moodle": moodle,
    "blackboard": blackboard,
    "sakai": sakai,
    "canvas": canvas,
}
GRADEBOOKS = {name: module.GRADEBOOK for name, module in PLATFORMS.items() if hasattr(module, "GRADEBOOK")}
