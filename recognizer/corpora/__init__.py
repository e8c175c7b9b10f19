"""Corpora, with the readers and writers of their layouts."""
