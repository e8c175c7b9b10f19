"""Finds the recordings that a curator should hear first.

Each speaker is compared with their own takes and with a cohort of bounded size, so the work grows in step
with the number of speakers, and one speaker can be checked again alone.
"""
