"""Protocols, and the planning, running, scoring, reporting and explaining of evaluations."""
