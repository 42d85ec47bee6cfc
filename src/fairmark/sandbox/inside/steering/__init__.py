"""Finds every way that a call's random choices can go. docs/statistics.md says why this can be relied on."""
