"""Plants disguised copies among independent programs, and counts how many each tool misses."""
