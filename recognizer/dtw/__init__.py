"""The dynamic time warping engine. `warping` is its interface, and the other modules are its kernels."""
