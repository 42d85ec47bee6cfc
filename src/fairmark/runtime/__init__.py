"""One check's calls: stand-ins for a program, the channels to it, and how a call fails."""
