"""Recognisers to use: training one for a purpose or from a result, trying it, and taking it away."""
