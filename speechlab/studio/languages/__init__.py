"""The studio in the contributor's language: shipped catalogues, an owner's own texts, and their editor."""
