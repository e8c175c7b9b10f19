"""Bringing a corpus into a study, for the command and the browser alike."""
