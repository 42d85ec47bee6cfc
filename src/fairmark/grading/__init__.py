"""Runs an assignment's checks on a submission."""
