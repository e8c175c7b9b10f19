"""Charts of results as plain data, and their drawing. The pages and notebooks show the same ones."""
