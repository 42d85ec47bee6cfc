"""Finds the line to look at, by searching for the smallest edit that passes a function's checks."""
