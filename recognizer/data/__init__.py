"""Corpora, recordings, frames and vocabularies, and the readers and writers of corpus layouts."""
