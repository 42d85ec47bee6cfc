"""Makes the kit that students check their work with."""
