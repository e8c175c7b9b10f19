"""How do people do? Blind listening tests."""
