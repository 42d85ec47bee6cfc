"""What every layer uses: errors, text, files, names, the course and the result."""
