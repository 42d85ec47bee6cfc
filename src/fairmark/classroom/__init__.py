"""Grades a whole class into an output folder."""
