"""Whole-word hidden Markov models: their graphs, Gaussians, training and decoding."""
