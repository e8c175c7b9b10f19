"""The first page, and a study's latest results."""
