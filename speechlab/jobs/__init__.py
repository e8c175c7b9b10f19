"""Durable background work. A row is the truth; a message only wakes a worker."""
