"""Durable background work. A row is the truth; a message only carries its id."""
