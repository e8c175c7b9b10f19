"""Signing in, the first administrator, and forgotten passwords."""
