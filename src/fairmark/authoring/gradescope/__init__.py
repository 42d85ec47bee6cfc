"""Makes Gradescope's autograder, and runs there."""
