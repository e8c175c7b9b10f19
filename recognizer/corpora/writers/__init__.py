"""Writes a dataset in the layouts that other speech tools read."""
