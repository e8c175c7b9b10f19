"""What may leave a study, and named releases."""
