"""The author's tools: build, audit, and what goes out to students and platforms."""
