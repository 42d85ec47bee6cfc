"""Sequential tests, as pure arithmetic on counts. docs/statistics.md argues their error rates."""
