"""Turns an Otter or nbgrader master notebook into an assignment."""
