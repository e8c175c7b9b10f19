"""A run before it starts: the form that chooses it, and its size."""
