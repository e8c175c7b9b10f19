"""The hidden Markov model engine: whole-word models, their training, decoding and kernels."""
