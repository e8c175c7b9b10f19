"""The pages of curation, one module each."""
