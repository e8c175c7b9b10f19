"""From a file's bytes to telephone-band samples, with endpoints and quality measures."""
