"""A whole class: the grading run, marks and exports."""
