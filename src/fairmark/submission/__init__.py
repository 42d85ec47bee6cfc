"""A student's files become code that is ready to load."""
