"""Signing in, the first administrator, and rate limits."""
