"""Runs untrusted code and measures it. Judging happens outside."""
