"""The core types: recordings, frames, examples, vocabularies and scoring."""
