"""Compiled code. Importing any module here loads numba, so matchers import them inside functions."""
