"""Template sets, runs and their results."""
