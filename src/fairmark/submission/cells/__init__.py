"""Assignments that are notebooks: their starters, their questions, and a student's answers to them."""
