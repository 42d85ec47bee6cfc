"""From automatic scores and what staff entered to final grades."""
