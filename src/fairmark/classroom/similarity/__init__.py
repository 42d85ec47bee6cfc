"""Finds programs that are more alike than chance explains. It is evidence for staff, and changes no grade."""
