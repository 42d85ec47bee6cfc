"""What `fairmark.ported` is built on: a notebook as a test of Otter's or nbgrader's expects to find it."""
