"""Listing, starting, importing and ending runs."""
