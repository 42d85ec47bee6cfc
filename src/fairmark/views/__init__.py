"""Results, as people and platforms see them."""
