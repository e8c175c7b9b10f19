"""Pages for distributed recognition: noise, fewer coefficients and fewer bits."""
