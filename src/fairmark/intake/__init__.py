"""A platform's download becomes one entry a student."""
