"""Downloading the recogniser of a result, and choosing its threshold."""
